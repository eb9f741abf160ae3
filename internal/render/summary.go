package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"surety/internal/event"
	"surety/internal/redact"
	"surety/internal/request"
	"surety/internal/verify"
)

// maxBlock is how much of one failure or hold a summary quotes. GitHub shows none over 1 MiB.
const maxBlock = 4000

// Summary returns a verdict as Markdown for a pull request. All that the change
// could have worded stands in code, where it is not markup.
func Summary(r *verify.Report) string {
	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	title := string(r.Outcome)
	if r.Outcome == event.Held {
		title = "needs a look"
	}
	line("## Surety: %s\n\n%s\n", title, code(r.Reason))
	if len(r.Checks) > 0 {
		line("| Check | Result | |\n|---|---|---|")
	}
	for _, c := range r.Checks {
		cell := func(text string) string { return strings.ReplaceAll(code(text), "|", `\|`) }
		line("| %s | %s | %s |", cell(c.Name), c.Status, cell(strings.Trim(within(Tests(c.Tests), c.Why, reuse(c)), "()")))
	}
	summariseFailures(r, line)
	summariseFlags(r.Flags, line)
	if r.Outcome == event.Held {
		line("\nA maintainer answers with this, or with `decline`, in any clone where `surety init` has run, and then runs this job again:\n")
		line("```sh\nsurety approve %s -m \"WHY\" && surety sync\n```", request.HoldName(r.Flags))
	}
	for _, remark := range r.Remarks {
		line("\n%s", code(remark))
	}
	line("\nTree %s, base %s.%s", code(event.Short(r.Tree)), code(event.Short(r.Base)), map[bool]string{true: " Sealed by " + code(r.SealedBy) + "."}[r.SealedBy != ""])
	return b.String()
}

func summariseFailures(r *verify.Report, line func(string, ...any)) {
	for _, c := range r.Checks {
		failures := slices.DeleteFunc(slices.Clone(c.Failures), func(f verify.Failure) bool { return f.OnBase })
		if c.Status == event.Error {
			line("\n### %s gave no result\n%s", code(c.Name), block(c.Excerpt))
		} else if len(failures) > 0 {
			line("\n### %s fails", code(c.Name))
		}
		for _, f := range failures[:min(len(failures), maxNamed)] {
			line("\n%s\n%s", code(cmp.Or(f.Test, c.Why)), block(f.Detail))
		}
		if n := len(failures) - maxNamed; n > 0 {
			line("\nAnd %d more.", n)
		}
	}
}

// summariseFlags names every hold, since one answer covers them all.
func summariseFlags(flags []event.Flag, line func(string, ...any)) {
	holds := slices.DeleteFunc(slices.Clone(flags), func(f event.Flag) bool { return !f.Holds })
	if len(holds) > 0 {
		line("\n### For a person to decide")
	}
	for i, f := range holds {
		line("\n**%s** %s", f.Kind.Title(), code(words(f.String(), within(f.Declined))))
		if _, lines, _ := strings.Cut(f.Detail, "\n"); i < maxNamed {
			line("%s", block(lines))
		}
	}
	notes := slices.DeleteFunc(slices.Clone(flags), func(f event.Flag) bool { return f.Holds })
	if len(notes) > 0 {
		line("\n### Notes\n")
	}
	for _, f := range notes[:min(len(notes), maxNamed)] {
		line("- %s", code(words(f.String(), within(f.Cleared))))
	}
	if n := len(notes) - maxNamed; n > 0 {
		line("- And %d more.", n)
	}
}

// fence returns a run of backticks that is longer than any in text.
func fence(text string, least int) string {
	ticks := strings.Repeat("`", least)
	for strings.Contains(text, ticks) {
		ticks += "`"
	}
	return ticks
}

func code(text string) string {
	if text = Brief(redact.Text(text), 400); text == "" {
		return ""
	} else if strings.Contains(text, "`") {
		text = " " + text + " "
	}
	return fence(text, 1) + text + fence(text, 1)
}

func block(text string) string {
	text = Safe(strings.TrimSpace(redact.Text(text)))
	if len(text) > maxBlock {
		text = strings.ToValidUTF8(text[:maxBlock], "") + "…"
	} else if text == "" {
		return ""
	}
	return "\n" + fence(text, 3) + "text\n" + text + "\n" + fence(text, 3)
}
