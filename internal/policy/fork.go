package policy

import (
	"os"
	"path/filepath"
	"slices"

	"surety/internal/disk"
	"surety/internal/event"
	"surety/internal/workspace"
)

// Forked reports whether two versions that differ in meaning are both the newest.
// Every verdict then holds until a person approves one that joins them.
func (p *Policy) Forked() bool {
	return slices.ContainsFunc(p.heads, func(h *version) bool { return h != p.heads[0] && !h.config.Equal(p.heads[0].config) })
}

// keepOwn puts first, of a fork's heads, one that follows the version that was
// last in force here, and of those one that lists people. So what a sync brings
// from a clone that was behind never displaces this clone's checks.
func (p *Policy) keepOwn(w *workspace.Workspace) {
	path := filepath.Join(w.Repo.Home(), "policy")
	last, _ := os.ReadFile(path) // With none, no branch is this clone's own.
	if now := string(p.heads[0].Version()); !p.Forked() {
		if string(last) != now {
			_ = disk.WriteCache(path, []byte(now)) // The next command tries again.
		}
		return
	}
	rank := func(head *version) (n int) {
		for v := head; v != nil; v = p.find(v.Prev) {
			if string(v.Version()) == string(last) {
				n -= 2
			}
		}
		return n - min(len(head.config.People), 1)
	}
	slices.SortStableFunc(p.heads, func(a, b *version) int { return rank(a) - rank(b) })
}

// Signer is that of the config in force. While the chain is forked, an answer
// has to count on every branch.
func (p *Policy) Signer(actor event.Actor, a event.Answer) (Signer, error) {
	if p.Forked() {
		for _, head := range p.heads {
			if _, err := head.config.Signer(actor, a); err != nil {
				return Signer{}, err
			}
		}
	}
	return p.Config.Signer(actor, a)
}
