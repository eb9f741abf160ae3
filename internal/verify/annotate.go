package verify

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"surety/internal/event"
	"surety/internal/forge"
	"surety/internal/git"
	"surety/internal/redact"
)

// annotate points to each failure and hold in the files, as far as their words allow.
func (j *judge) annotate(ctx context.Context) error {
	entries, err := j.runner.Entries(ctx, j.tree)
	add := func(level forge.Level, title, text, path string) {
		a := forge.Annotation{Level: level, Title: redact.Text(title), Text: redact.Text(text), Path: path}
		if found, line := locate(text, entries); found != "" && (path == "" || path == found) {
			a.Path, a.Line = found, line
		}
		j.report.Annotations = append(j.report.Annotations, a)
	}
	for _, c := range j.report.Checks {
		if c.Status == event.Error {
			add(forge.Error, c.Name+" gave no result", strings.TrimSpace(c.Why+"\n"+c.Excerpt), "")
		}
		for _, f := range c.Failures {
			if !f.OnBase {
				add(forge.Error, cmp.Or(f.Test, c.Name)+" fails", cmp.Or(f.Detail, c.Why), "")
			}
		}
	}
	for _, f := range j.report.Flags {
		text := strings.TrimPrefix(cmp.Or(f.Test, f.Check)+": "+f.Detail, ": ")
		if f.Declined != "" {
			add(forge.Error, "Declined: "+f.Kind.Title(), text+"\n"+f.Declined, f.Path)
		} else if f.Holds {
			add(forge.Warning, "Needs a look: "+f.Kind.Title(), text, f.Path)
		}
	}
	return err
}

var fileAndLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\w./-]+\.\w+):(\d{1,7})`) })

// locate returns the first FILE:LINE in text that can mean only one file of the
// tree. Runners often leave out the folder.
func locate(text string, entries []git.Entry) (path string, line int) {
	for _, m := range fileAndLine().FindAllStringSubmatch(text, 5) {
		name, found := strings.TrimPrefix(m[1], "./"), []string{}
		for _, e := range entries {
			if e.Path == name {
				found = []string{name}
				break
			} else if strings.HasSuffix(e.Path, "/"+name) {
				found = append(found, e.Path)
			}
		}
		if len(found) == 1 {
			line, _ = strconv.Atoi(m[2]) // It is a few digits.
			return found[0], line
		}
	}
	return "", 0
}
