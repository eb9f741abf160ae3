package health

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/crypto/ssh"

	"surety/internal/sshkey"
)

// examineKeys looks for listed keys that an agent could sign with.
func (d *doctor) examineKeys(ctx context.Context) {
	if len(d.policy.People) == 0 {
		d.say(Warning, "keys", "", "the config lists no `people`, so answers are unsigned: that stops accidents, not an agent that poses as you")
		return
	}
	inAgent, files := sshkey.InAgent(ctx), d.keyFiles(ctx)
	for _, person := range d.policy.People {
		key, _ := sshkey.ParsePublic(person.Key) // The policy has checked it.
		bare := slices.IndexFunc(files, func(path string) bool { return holdsBare(path, key) })
		switch {
		case key.Hardware():
			d.say(OK, "keys", person.Name, "a hardware key")
		case bare >= 0:
			d.say(Warning, "keys", person.Name, "an agent can read %s, which has no passphrase; `ssh-keygen -p -f %[1]s` gives it one", files[bare])
		case slices.ContainsFunc(inAgent, key.Equal):
			d.say(Warning, "keys", person.Name, "ssh-agent holds the key, so an agent can sign with it unless it was added with `ssh-add -c`")
		default:
			d.say(OK, "keys", person.Name, "no unprotected copy is in ssh-agent, ~/.ssh, git's signing key or a file that has signed; nowhere else was searched")
		}
	}
	if len(d.policy.People) == 1 {
		d.say(Warning, "keys", "", "only one key is listed; list a spare, since a change to `people` needs a listed key")
	}
}

func (d *doctor) keyFiles(ctx context.Context) []string {
	home, _ := os.UserHomeDir() // With no home, no key is found there.
	files, _ := filepath.Glob(filepath.Join(home, ".ssh", "*"))
	known, _ := d.w.KeyFiles(ctx) // A broken git shows in every other finding.
	return append(files, known...)
}

// holdsBare reports whether a file is the private half of key, with no passphrase.
func holdsBare(path string, key sshkey.Public) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 64<<10 {
		return false
	}
	data, _ := os.ReadFile(path) // What cannot be read does not parse.
	signer, err := ssh.ParsePrivateKey(data)
	return err == nil && ssh.FingerprintSHA256(signer.PublicKey()) == key.Fingerprint()
}
