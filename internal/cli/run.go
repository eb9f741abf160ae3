package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"surety/internal/check"
	"surety/internal/disk"
	"surety/internal/event"
	"surety/internal/fail"
	"surety/internal/policy"
	"surety/internal/render"
	"surety/internal/shell"
	"surety/internal/workspace"
	"surety/internal/yamlfile"
)

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "run {CHECK | -- COMMAND...}", Short: "Run a check or a command in place, and record it", Args: cobra.MinimumNArgs(1),
		Long: "Runs in your own work tree and environment, and exits as the command did. The\nreceipt is \"observed\": it is on the record, but never supports a verdict.",
	}
	cmd.RunE = a.withPolicy(func(ctx context.Context, w *workspace.Workspace, p *policy.Policy, args []string) error {
		c, err := toRun(w, p, args, cmd.ArgsLenAtDash() == 0)
		if err != nil {
			return err
		}
		runner, err := check.NewRunner(w, p.Config)
		if err != nil {
			return err
		}
		defer runner.Close()
		terminal := check.Terminal{In: a.in, Out: a.out, Err: a.errOut}
		if a.json {
			terminal.Out = a.errOut
		}
		r, err := runner.RunInPlace(ctx, c, terminal)
		if err != nil {
			return err
		}
		a.exit = r.Exit
		return a.show(struct {
			ID event.Digest `json:"id"`
			event.Receipt
		}{r.ID, r.Receipt}, func(render.Printer) {
			a.printer(a.errOut).Line("surety: %s (%s); recorded as observed", r.Status, cmp.Or(r.Why, render.Tests(r.Tests), "exit status 0"))
		})
	})
	return cmd
}

func toRun(w *workspace.Workspace, p *policy.Policy, args []string, isCommand bool) (*policy.Check, error) {
	switch {
	case isCommand:
		here, err := os.Getwd()
		dir, _ := disk.Within(w.Repo.Root, disk.Real(here))
		return &policy.Check{Run: shell.Join(args), Dir: dir}, err
	case len(args) > 1:
		return nil, fail.Usagef("name one check, or put -- before a command: surety run -- %s", shell.Join(args))
	case p.Checks[args[0]] == nil:
		return nil, fail.Usagef("the policy has no check %q; %s\nto run a command, put -- before it", args[0], yamlfile.Suggest(args[0], p.Names()))
	}
	return p.Checks[args[0]], nil
}
