package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"surety/internal/fail"
	"surety/internal/health"
	"surety/internal/ledger"
	"surety/internal/policy"
	"surety/internal/render"
	"surety/internal/request"
	"surety/internal/share"
	"surety/internal/workspace"
	"surety/internal/yamlfile"
)

func (a *app) checkCommand() *cobra.Command {
	var offline bool
	cmd := &cobra.Command{
		Use: "check", Short: "Find events that were altered, removed, reordered or cut off", Args: cobra.NoArgs,
		Long: "Reads every event and signature, and asks each remote that this clone has synced\nwith whether it still has what it had. Exits 3 on harm, and 2 if a remote could\nnot be reached.",
		RunE: a.inRepo(func(ctx context.Context, w *workspace.Workspace, _ []string) error {
			audit, err := health.CheckLedger(ctx, w, !offline, a.progress.say)
			switch {
			case err != nil:
				return err
			case len(audit.Problems) > 0:
				a.exit = exitNo
			case len(audit.Unreached) > 0:
				a.exit = exitFault
			}
			return a.show(audit, func(p render.Printer) { printAudit(p, audit) })
		}),
	}
	cmd.Flags().BoolVar(&offline, "offline", false, "ask no remote")
	return cmd
}

func printAudit(p render.Printer, a *health.Audit) {
	printProblems(p, a.Problems)
	here := slices.DeleteFunc(slices.Clone(a.Problems), func(o ledger.Problem) bool { return o.Remote != "" })
	for _, c := range a.Chains {
		if slices.ContainsFunc(here, func(o ledger.Problem) bool { return o.Chain == c.Name }) {
			p.Line("The first %s of %s are as they were written.", render.Count(c.Intact, "event"), c.Name)
		}
	}
	for _, note := range a.Notes {
		p.Line("%s", note)
	}
	p.Lead(render.Good, "intact", ": %s in %s, with %s and %d withdrawn", render.Count(a.Events, "event"), render.Count(len(a.Chains), "chain"), render.Count(a.Signed, "valid signature"), a.Withdrawn)
	if len(a.Remotes) > 0 && len(here) == len(a.Problems) {
		p.Line("%s has all that it had before.", strings.Join(a.Remotes, " and "))
	}
	for _, why := range a.Unreached {
		p.Lead(render.Warn, "unchecked", ": %s", why)
	}
	if slices.ContainsFunc(here, func(o ledger.Problem) bool { return o.Harm != ledger.BadSignature }) {
		p.Line("`surety ledger repair` sets damaged files aside, and `surety sync` then brings back all that was shared.")
	} else if len(here) < len(a.Problems) {
		p.Line("`surety sync` puts back there all that this clone has.")
	}
}

func (a *app) repairCommand() *cobra.Command {
	return &cobra.Command{
		Use: "repair", Short: "Set damaged chains aside, keeping what is intact, so that work can go on", Args: cobra.NoArgs,
		RunE: a.inRepo(func(_ context.Context, w *workspace.Workspace, _ []string) error {
			repairs, err := share.Repair(w)
			if err != nil {
				return err
			}
			return a.show(repairs, func(p render.Printer) {
				for _, r := range repairs {
					p.Line("%s keeps its first %s; the whole file is now %s.", r.Name, render.Count(r.Intact, "event"), r.Copy)
				}
				p.Line("The ledger can be read. `surety sync` brings back all that was shared.")
			})
		}),
	}
}

func (a *app) withdrawCommand() *cobra.Command {
	var reply request.Reply
	var file string
	var dryRun bool
	cmd := &cobra.Command{
		Use: "withdraw [EVENT...] -m WORDS", Short: "Erase the bodies of events that hold a secret, on every clone",
		Long:    "Erases the events' bodies here. The next sync takes them out of the ref and its\nhistory, and every clone follows. Ids and chains stay valid, but the events then\ncount for nothing. It cannot be undone, and the secret still has to be revoked.",
		Example: "  surety ledger withdraw 3f9a2c81 -m \"held a database password\"\n  surety ledger withdraw --containing - --dry-run < secret.txt",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 && file == "" {
				return errors.New("name the events, or give --containing")
			}
			return nil
		},
		RunE: a.withPolicy(func(ctx context.Context, w *workspace.Workspace, p *policy.Policy, args []string) error {
			secret, err := a.readSecret(file)
			if err != nil {
				return err
			} else if secret != "" && strings.Contains(reply.Words, secret) {
				return fail.Usagef("your words hold the secret, and they are shared too")
			}
			events, err := share.Select(w, args, secret)
			if err == nil && !dryRun {
				_, err = request.NewDesk(w, p).Withdraw(ctx, events, reply)
			}
			if err != nil {
				return err
			}
			for i := range events {
				events[i].Data = nil
			}
			return a.show(entriesOf(events), func(p render.Printer) {
				for _, e := range events {
					p.Line("%s %s %s", render.When(e.Time), e.ID[:10], e.Type)
				}
				if dryRun {
					p.Line("Would withdraw %s.", render.Count(len(events), "event"))
				} else {
					p.Line("Withdrew %s. Run `surety sync` now, and revoke the secret: others may have read it.", render.Count(len(events), "event"))
				}
			})
		}),
	}
	cmd.Flags().StringVarP(&reply.Words, "message", "m", "", "your `words` for the record")
	cmd.Flags().StringVar(&file, "containing", "", "also every event that holds the text in this `file` (- for stdin)")
	cmd.Flags().StringVar(&reply.KeyFile, "key", "", "sign with the SSH key in this `file`, as for approve")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only list the events")
	return cmd
}

func (a *app) readSecret(file string) (string, error) {
	if file == "" {
		return "", nil
	}
	name, data, err := a.readFile(file)
	secret := strings.TrimSpace(yamlfile.Text(data))
	if err == nil && secret == "" {
		err = fail.Usagef("%s is empty", name)
	}
	return secret, err
}
