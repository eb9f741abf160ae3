package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"surety/internal/disk"
	"surety/internal/event"
	"surety/internal/fail"
	"surety/internal/forge"
	"surety/internal/policy"
	"surety/internal/render"
	"surety/internal/request"
	"surety/internal/sshkey"
	"surety/internal/verify"
	"surety/internal/workspace"
	"surety/internal/yamlfile"
)

// verifierKeyVar holds a verifier's private key, or the path of its file.
const verifierKeyVar = "SURETY_VERIFIER_KEY"

type ciFlags struct {
	on                                bool
	target, key, summary, codeQuality string
}

func (f *ciFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.on, "ci", false, "run every stage by the target branch's policy, and trust nothing local")
	cmd.Flags().StringVar(&f.target, "target", "", "with --ci: the `branch` that the work is for (default: the pull request's, or the trunk)")
	cmd.Flags().StringVar(&f.key, "key", "", "with --ci: seal the receipts with the key in this `file` (default: $"+verifierKeyVar+")")
	cmd.Flags().StringVar(&f.summary, "summary", "", "with --ci: add a Markdown summary to this `file` (default: $GITHUB_STEP_SUMMARY)")
	cmd.Flags().StringVar(&f.codeQuality, "code-quality", "", "with --ci: write annotations to this `file`, as GitLab reads them")
	cmd.MarkFlagsMutuallyExclusive("ci", "stage")
	cmd.MarkFlagsMutuallyExclusive("base", "target")
}

func (a *app) verifyInCI(ctx context.Context, w *workspace.Workspace, opts verify.Options, f ciFlags) (err error) {
	run := forge.Detect(os.Getenv)
	opts.CI = &verify.CI{Target: cmp.Or(f.target, run.Target), Name: run.Name}
	if opts.CI.Key, opts.CI.KeyFile, err = verifierKey(f.key); err != nil {
		return err
	}
	r, err := verify.Tree(ctx, w, opts)
	if err != nil {
		return err
	}
	a.exit = exitOf(r.Outcome)
	log := a.out
	if a.json {
		log = a.errOut
	}
	show := func() {
		err = a.show(r, func(p render.Printer) {
			p.Evidence(r)
			for _, remark := range r.Remarks {
				p.Line("%s", remark)
			}
			if r.SealedBy != "" {
				p.Line("Sealed by %s; `surety sync` shares it.", r.SealedBy)
			}
			if r.Outcome == event.Held {
				p.Line("A maintainer answers from any clone, and then runs this again:\n  surety approve %s -m WORDS && surety sync", request.HoldName(r.Flags))
			}
		})
	}
	if run.GitHub {
		forge.Quote(log, show)
		forge.Commands(log, r.Annotations)
	} else {
		show()
	}
	if f.codeQuality != "" {
		err = errors.Join(err, disk.WriteCache(f.codeQuality, forge.CodeQuality(r.Annotations, policy.Path)))
	}
	return errors.Join(err, appendTo(cmp.Or(f.summary, run.Summary), render.Summary(r)))
}

// verifierKey takes the key out of the environment, where a config could name it.
func verifierKey(file string) (*sshkey.Private, string, error) {
	source, text := "--key", []byte(os.Getenv(verifierKeyVar))
	if err := os.Unsetenv(verifierKeyVar); err != nil {
		return nil, "", err
	}
	if file == "" {
		source = verifierKeyVar
		if !strings.Contains(string(text), "PRIVATE KEY") {
			if file = strings.TrimSpace(string(text)); file == "" {
				return nil, "", nil // As in a fork's pull request.
			}
		}
	}
	if file != "" {
		var err error
		// The error would quote the variable, which may be a key after all.
		if text, err = yamlfile.Read(file); err != nil {
			return nil, "", fail.Usagef("%s is neither a private key nor a file that can be read", source)
		}
	}
	key, err := sshkey.ParsePrivate(text)
	if err != nil {
		return nil, "", fail.Usagef("%s: %w", source, err)
	}
	return key, file, nil
}

func appendTo(path, text string) error {
	if path == "" {
		return nil
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}
