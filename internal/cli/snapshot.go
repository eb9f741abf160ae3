package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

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
			if whole, err := w.Repo.HasWhole(ctx, kept.Base); !whole && kept.Base != "" {
				return cmp.Or(err, fail.Usagef("its base, the commit %s, is not here; fetch it, or use `surety snapshot export`", event.Short(kept.Base)))
			}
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
		kept, err := judgedTree(ctx, w, args[0])
		if err != nil {
			return err
		} else if kept.Tree == "" {
			return fail.Usagef("no verdict kept %q; `surety log --type verdict` names the trees", args[0])
		}
		if whole, err := w.Repo.HasWhole(ctx, kept.Tree); !whole {
			return cmp.Or(err, fail.Usagef("the tree %s is not here: it was pruned, or judged on another clone", event.Short(kept.Tree)))
		}
		return do(ctx, w, kept, args)
	})
}

// judgedTree finds the newest verdict that name leads to. Without one the Tree is "".
func judgedTree(ctx context.Context, w *workspace.Workspace, name string) (kept keptTree, err error) {
	named, err := w.Repo.Commit(ctx, name)
	if err != nil {
		return kept, err
	}
	q, prefix := ledger.Query{Types: []string{event.TypeVerdict}, Key: event.TreeKey(named.Tree), Last: 1}, ""
	switch t, err := w.Task(name); {
	case named.Tree != "":
	case err == nil:
		q.Key = event.TaskKey(t.ID)
	case len(name) >= 4 && strings.Trim(name, "0123456789abcdef") == "": // Git cannot complete the id of a tree that it lacks.
		q.Key, q.Last, prefix = "", 0, name
	}
	err = w.Ledger.Walk(q, func(e event.Event) error {
		if v, ok := e.Body().(event.Verdict); ok && strings.HasPrefix(v.Tree, prefix) {
			kept = keptTree{Tree: v.Tree, Base: v.Base}
		}
		return nil
	})
	return kept, err
}
