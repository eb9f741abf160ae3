package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"surety/internal/event"
	"surety/internal/git"
	"surety/internal/report"
	"surety/internal/testcode"
)

// maxNotes is how many notes of one kind a verdict spells out.
const maxNotes = 10

// flagTestCode holds what only reading shows: a skip or a runner hook that
// changes nothing today may hide a failure tomorrow.
func (j *judge) flagTestCode() {
	var all testFiles
	for _, r := range j.runs {
		all = append(all, r.files.where(func(f testFile) bool {
			return !slices.ContainsFunc(all, func(o testFile) bool { return o.path() == f.path() })
		})...)
	}
	j.skips = testcode.Skips(all.texts())
	for _, f := range j.skips {
		j.flagFinding(event.FlagTestSkipped, "", f, f.Text)
	}
	for _, f := range testcode.Hooks(all.texts()) {
		// What a hook does is in its body, so the answer is for all of it.
		file := all.where(func(o testFile) bool { return o.path() == f.Path })[0]
		content := f.Text
		if !file.shared {
			content = testcode.Rest(f.Path, file.File.New)
		}
		j.flagFinding(event.FlagRunnerHook, "", f, content)
	}
}

func (j *judge) flagFinding(kind event.FlagKind, check string, f testcode.Finding, content string) {
	detail := fmt.Sprintf("%s (%s:%d)", f.What, f.Path, f.Line)
	if kind == event.FlagTestChanged {
		detail = behaviourChanged + "the base's tests no longer build, and " + detail
	}
	j.flag(event.Flag{Kind: kind, Check: check, Test: f.Test, Path: f.Path, Detail: detail + "\n" + f.Text}, f.Path, f.Test, f.What, content)
}

const behaviourChanged = "tested behaviour changed: "

func (j *judge) flagComparison(s sorted) {
	name := s.check.Name
	j.flagChanged(s.run, s.changed, "as the base has it, this fails on the new code")
	for _, test := range outermost(s.missing) {
		edit := s.editOf(test)
		j.flag(event.Flag{Kind: event.FlagTestMissing, Check: name, Test: test.ID(), Path: edit.path, Detail: "it ran on the base and no longer reports" + edit.lines()}, name, test.ID(), edit.content)
	}
	for _, test := range outermost(s.skipped) {
		edit := s.editOf(test)
		if !slices.ContainsFunc(j.skips, func(f testcode.Finding) bool {
			return f.Path == edit.path && (f.Test == "" || testcode.Test{Name: f.Test}.Is(test.Name))
		}) {
			j.flag(event.Flag{Kind: event.FlagTestSkipped, Check: name, Test: test.ID(), Path: edit.path, Detail: "it ran on the base and is now skipped" + edit.lines()}, name, test.ID(), edit.content)
		}
	}
	var notes []event.Flag
	for _, test := range outermost(s.removed) {
		notes = append(notes, event.Flag{Kind: event.FlagTestRemoved, Check: name, Test: test.ID(), Detail: "it was removed or renamed, and would still pass"})
	}
	j.noteSome(notes, "removed or renamed, and would still pass")
	if len(s.unbuilt) == 0 {
		return
	}
	suspects := s.bearingOn(s.unbuilt)
	weakened := testcode.Weakened(suspects.texts(), s.files.texts())
	for _, f := range weakened {
		file := suspects.where(func(o testFile) bool { return o.path() == f.Path })[0]
		j.flagFinding(event.FlagTestChanged, name, f, f.Text+file.newSource(f.Test))
	}
	if len(weakened) == 0 {
		j.note(event.Flag{Kind: event.FlagPartlyCompared, Check: name, Detail: fmt.Sprintf(
			"%s of the base no longer %s; no assertion, literal or fixture vanished", count(len(s.unbuilt), "test"), plural(len(s.unbuilt), "builds", "build"))})
	}
}

// flagChanged shows, for each test, the old expectation beside the new result.
func (j *judge) flagChanged(r *run, tests []report.Case, why string) {
	for _, test := range tests {
		edit := r.editOf(test)
		j.flag(event.Flag{
			Kind: event.FlagTestChanged, Check: r.check.Name, Test: test.ID(), Path: edit.path,
			Detail: behaviourChanged + why + "\n" + firstLines(test.Detail, 8) + edit.lines(),
		}, r.check.Name, test.ID(), edit.content)
	}
}

// outermost leaves out the subtests of tests that are listed.
func outermost(tests []report.Case) []report.Case {
	listed := map[string]bool{}
	for _, test := range tests {
		listed[test.ID()] = true
	}
	return slices.DeleteFunc(slices.Clone(tests), func(test report.Case) bool {
		for i := range len(test.Name) {
			if (test.Name[i] == '/' || strings.HasPrefix(test.Name[i:], " > ")) && listed[report.Case{Suite: test.Suite, Name: test.Name[:i]}.ID()] {
				return true
			}
		}
		return false
	})
}

// noteSome spells out the first notes and counts the rest.
func (j *judge) noteSome(notes []event.Flag, rest string) {
	for _, f := range notes[:min(len(notes), maxNotes)] {
		j.note(f)
	}
	if n := len(notes) - maxNotes; n > 0 {
		j.note(event.Flag{Kind: notes[0].Kind, Check: notes[0].Check, Detail: fmt.Sprintf("%d more: %s", n, rest)})
	}
}

// noteSuppressions points a reviewer to each new marker that silences a check.
func (j *judge) noteSuppressions(ctx context.Context) error {
	if j.base.ID == "" {
		return nil
	}
	files, err := j.read(ctx, slices.DeleteFunc(j.work(), func(c git.Change) bool { return !testcode.IsSource(c.Path()) }))
	var notes []event.Flag
	for _, f := range testcode.Suppressions(files) {
		notes = append(notes, event.Flag{Kind: event.FlagSuppression, Path: f.Path, Detail: fmt.Sprintf("%s (line %d)\n%s", f.What, f.Line, f.Text)})
	}
	j.noteSome(notes, "suppression markers were added")
	return err
}
