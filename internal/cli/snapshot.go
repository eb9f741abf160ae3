package cli

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"surety/internal/event"
	"surety/internal/fail"
	"surety/internal/ledger"
	"surety/internal/render"
	"surety/internal/workspace"
)

type keptTree struct {
	Tree  string `json:"tree"`
	Base  string `json:"base"`
	Patch string `json:"patch,omitempty"`
	Dir   string `json:"dir,omitempty"`
}

func (a *app) snapshotCommand() *cobra.Command {
	diff := &cobra.Command{
		Use: "diff {TREE | TASK}", Short: "Print what a judged tree changed, as a patch", Args: cobra.ExactArgs(1),
		RunE: a.withKeptTree(func(ctx context.Context, w *workspace.Workspace, kept keptTree, _ []string) error {
			patch, err := w.Repo.Patch(ctx, kept.Base, kept.Tree)
			if kept.Patch = string(patch); err != nil {
				return err
			}
			if a.json || isTerminal(a.out) {
				return a.show(kept, func(p render.Printer) { p.Indented("", kept.Patch) })
			}
			_, err = a.out.Write(patch) // Exact, for git apply.
			return err
		}),
	}
	export := &cobra.Command{
		Use: "export {TREE | TASK} DIR", Short: "Lay a judged tree out in a new folder", Args: cobra.ExactArgs(2),
		RunE: a.withKeptTree(func(ctx context.Context, w *workspace.Workspace, kept keptTree, args []string) (err error) {
			if kept.Dir, err = filepath.Abs(args[1]); err != nil {
				return err
			}
			if entries, err := os.ReadDir(kept.Dir); len(entries) > 0 || err != nil && !os.IsNotExist(err) {
				return fail.Usagef("%s is in use; name a new or empty folder", args[1])
			}
			if err := w.Repo.Export(ctx, kept.Tree, kept.Dir); err != nil {
				return err
			}
			return a.show(kept, func(p render.Printer) { p.Line("%s is in %s.", event.Short(kept.Tree), kept.Dir) })
		}),
	}
	return group("snapshot", "Inspect the trees that verdicts kept", diff, export)
}

// withKeptTree takes the first argument for a tree, or a task whose last claim names one.
func (a *app) withKeptTree(do func(context.Context, *workspace.Workspace, keptTree, []string) error) func(*cobra.Command, []string) error {
	return a.inRepo(func(ctx context.Context, w *workspace.Workspace, args []string) error {
		named, err := w.Repo.Commit(ctx, args[0])
		if err != nil {
			return err
		}
		q := ledger.Query{Key: event.TreeKey(named.Tree), Last: 1}
		if t, err := w.Task(args[0]); err == nil && named.Tree == "" {
			q.Key = event.TaskKey(t.ID)
		}
		verdicts, err := w.Verdicts(q)
		if err != nil {
			return err
		} else if len(verdicts) == 0 {
			return fail.Usagef("no verdict kept %q; `surety log --type verdict` names the trees", args[0])
		}
		return do(ctx, w, keptTree{Tree: verdicts[0].Body.Tree, Base: verdicts[0].Body.Base}, args)
	})
}
