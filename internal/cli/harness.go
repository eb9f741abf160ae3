package cli

import (
	"context"

	"github.com/spf13/cobra"

	"surety/internal/fail"
	"surety/internal/harness"
	"surety/internal/harness/adapters"
	"surety/internal/health"
	"surety/internal/onboard"
	"surety/internal/render"
	"surety/internal/workspace"
	"surety/internal/yamlfile"
)

func (a *app) harnessCommand() *cobra.Command {
	list := &cobra.Command{
		Use: "list", Short: "List the agents that Surety has hooks for", Args: cobra.NoArgs,
		RunE: a.inRepo(func(_ context.Context, w *workspace.Workspace, _ []string) error {
			hooks := health.Hooks(w)
			return a.show(hooks, func(p render.Printer) {
				for _, h := range hooks {
					p.Line("%-9s %s", h.Harness, hookState(h))
				}
			})
		}),
	}
	var shared bool
	install := &cobra.Command{
		Use: "install NAME", Short: "Make an agent call Surety in this work tree", Args: cobra.ExactArgs(1),
		RunE: a.withHarness(func(ctx context.Context, w *workspace.Workspace, adapter harness.Adapter) error {
			installed, err := onboard.Install(ctx, w, adapter, shared)
			if err != nil {
				return err
			}
			return a.show(installed, func(p render.Printer) { printInstalled(p, installed) })
		}),
	}
	install.Flags().BoolVar(&shared, "shared", false, "use the committed settings, for the whole team")
	uninstall := &cobra.Command{
		Use: "uninstall NAME", Short: "Take Surety's hooks out of an agent's settings", Args: cobra.ExactArgs(1),
		RunE: a.withHarness(func(_ context.Context, w *workspace.Workspace, adapter harness.Adapter) error {
			removed, err := onboard.Remove(w, adapter)
			if err != nil {
				return err
			}
			return a.show(removed, func(p render.Printer) { printRemoved(p, removed) })
		}),
	}
	return group("harness", "Install or remove an agent's hooks", list, install, uninstall)
}

func (a *app) withHarness(do func(context.Context, *workspace.Workspace, harness.Adapter) error) func(*cobra.Command, []string) error {
	return a.inRepo(func(ctx context.Context, w *workspace.Workspace, args []string) error {
		if adapter, ok := adapters.Find(args[0]); ok {
			return do(ctx, w, adapter)
		}
		var names []string
		for _, adapter := range adapters.All() {
			names = append(names, adapter.Name())
		}
		return fail.Usagef("there is no harness %q; %s", args[0], yamlfile.Suggest(args[0], names))
	})
}

func hookState(h health.HookStatus) string {
	switch {
	case h.Problem != "":
		return "not working: " + h.Problem
	case h.Installed:
		return "installed"
	}
	return "not installed, so its turns leave no evidence (`surety harness install " + h.Harness + "`)"
}

func printInstalled(p render.Printer, i onboard.Installed) {
	if i.Changed {
		p.Line("Installed hooks for %s in %s.", i.Harness, i.Path)
	} else {
		p.Line("The hooks for %s are in %s already.", i.Harness, i.Path)
	}
	if i.Warning != "" {
		p.Lead(render.Warn, "warning", ": %s", i.Warning)
	}
}

func printRemoved(p render.Printer, removed []onboard.Installed) {
	for _, r := range removed {
		p.Line("Removed the hooks for %s from %s.", r.Harness, r.Path)
	}
	if len(removed) == 0 {
		p.Line("There were no hooks to remove.")
	}
}
