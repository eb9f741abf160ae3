package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"surety/internal/event"
	"surety/internal/exchange"
	"surety/internal/fail"
	"surety/internal/render"
	"surety/internal/sshkey"
	"surety/internal/workspace"
)

func (a *app) exportCommand() *cobra.Command {
	o := exchange.Options{Format: exchange.JSONL}
	var taskID, keyFile string
	cmd := &cobra.Command{Use: "export", Short: "Print the ledger as JSON lines, in-toto statements or OTLP traces", Args: cobra.NoArgs}
	cmd.RunE = a.inRepo(func(ctx context.Context, w *workspace.Workspace, _ []string) (err error) {
		// An empty variable in a script must not widen the export, or leave it unsigned.
		if cmd.Flags().Changed("task") {
			id, err := w.Complete(event.TaskKey, "t-", taskID, "task", "surety task list --all")
			if err != nil {
				return err
			}
			o.Query.Key = event.TaskKey(id)
		}
		if cmd.Flags().Changed("key") {
			if o.Key, err = a.readPrivateKey(keyFile); err != nil {
				return err
			}
		}
		if err := knownTypes(w, o.Query.Types); err != nil {
			return err
		}
		o.Document = a.json
		tally, err := exchange.Export(ctx, w.Ledger, a.out, o)
		if a.printed = tally.Written > 0; err == nil {
			a.noteExport(o, tally)
		}
		return err
	})
	cmd.Flags().Var(oneOf(&o.Format, exchange.JSONL, exchange.InToto, exchange.OTLP), "format", "the `format`: jsonl (default), in-toto or otlp")
	cmd.Flags().StringVar(&taskID, "task", "", "only events about this `task`")
	cmd.Flags().StringSliceVar(&o.Query.Types, "type", nil, "only events of this `type`: "+strings.Join(event.Types(), ", "))
	cmd.Flags().StringVar(&keyFile, "key", "", "sign in-toto envelopes with the unencrypted SSH or PEM private key in this `file`; - is stdin")
	return cmd
}

func (a *app) readPrivateKey(path string) (*sshkey.Private, error) {
	name, text, err := a.readFile(path)
	if err != nil {
		return nil, fail.Usagef("--key: %w", err)
	}
	key, err := sshkey.ParsePrivate(text)
	if err != nil {
		return nil, fail.Usagef("%s: %w", name, err)
	}
	return key, nil
}

func (a *app) noteExport(o exchange.Options, tally exchange.Tally) {
	p := a.printer(a.errOut)
	if tally.LeftOut > 0 {
		p.Lead(render.Warn, "note", ": withdrawn or malformed events left out: %d; --format jsonl has them all", tally.LeftOut)
	}
	if tally.Written == 0 {
		p.Lead(render.Warn, "note", ": there is nothing to export")
	} else if o.Format == exchange.InToto && o.Key == nil {
		p.Lead(render.Warn, "note", ": the envelopes are unsigned, so no verifier will accept them; sign them with --key FILE")
	}
}

func (a *app) importCommand() *cobra.Command {
	var dryRun bool
	gzkit := &cobra.Command{
		Use: "gzkit PATH", Short: "Import a gzkit ledger", Args: cobra.ExactArgs(1),
		Long: "Import a gzkit ledger. PATH is a ledger.jsonl, a gzip of one, a project's folder,\nor - for stdin. Records that the ledger already holds are passed over.",
		RunE: a.inRepo(func(ctx context.Context, w *workspace.Workspace, args []string) error {
			records, err := exchange.ReadGzkit(args[0], a.in)
			if err != nil {
				return err
			}
			in, err := exchange.Import(ctx, w.Ledger, w.Actor, records, dryRun)
			if err != nil {
				return err
			}
			return a.show(in, func(p render.Printer) {
				verb := "Imported"
				if dryRun {
					verb = "Would import"
				}
				p.Line("%s %d of %d records as history; the ledger already had %d.", verb, in.Added, in.Records, in.Known)
			})
		}),
	}
	gzkit.Flags().BoolVar(&dryRun, "dry-run", false, "check and count the records, and write nothing")
	return group("import", "Take in another tool's ledger as history, never as evidence", gzkit)
}
