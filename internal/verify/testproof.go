package verify

import (
	"context"
	"slices"
	"strings"

	"surety/internal/check"
	"surety/internal/event"
	"surety/internal/git"
	"surety/internal/report"
	"surety/internal/testcode"
)

// A sighting is one test as a check reported it.
type sighting struct {
	run *run
	report.Case
}

// A wanted is a test that a proof names.
type wanted struct {
	name    string
	matches func(report.Case) bool
}

// wantedBy returns the tests that must pass for r.
func (j *judge) wantedBy(ctx context.Context, r event.Requirement) ([]wanted, error) {
	if r.Proof.Test != event.Covers {
		return []wanted{{r.Proof.Test, func(c report.Case) bool { return c.Matches(r.Proof.Test) }}}, nil
	}
	marked, err := j.markedFiles(ctx)
	var tests []wanted
	for _, f := range marked {
		covering := testcode.Covers(f.Path, f.New, j.task.ID, r.ID)
		if v := j.task.Versions[0].Body; v.Omission != "" {
			covering = append(covering, testcode.Covers(f.Path, f.New, v.Contract.Parent, v.Omission)...)
		}
		for _, t := range covering {
			tests = append(tests, wanted{t.Name, func(c report.Case) bool {
				// A namesake in another file must not stand in for it.
				return t.Is(c.Name) && (c.Suite == "" || testcode.Shared(f.Path) || namesSuite(c.Suite, f.Path))
			}})
		}
	}
	return tests, err
}

// markedFiles returns the files of the tree that may say what they cover.
func (j *judge) markedFiles(ctx context.Context) ([]testcode.File, error) {
	if j.marked != nil {
		return j.marked, nil
	}
	paths, err := j.w.Repo.Grep(ctx, j.tree, "@covers")
	if err != nil {
		return nil, err
	}
	entries, err := j.runner.Entries(ctx, j.tree)
	if err != nil {
		return nil, err
	}
	var files []git.Change
	for _, e := range entries {
		if _, found := slices.BinarySearch(paths, e.Path); found {
			files = append(files, git.Change{New: e})
		}
	}
	j.marked, err = j.read(ctx, files)
	return j.marked, err
}

func (j *judge) sightings(w wanted) []sighting {
	var seen []sighting
	for _, r := range j.runs {
		cases := r.first.List
		// The fresh checkout is the better witness of a test that the pooled one lacked.
		if r.second != nil && !slices.ContainsFunc(cases, w.matches) {
			cases = r.second.List
		}
		for _, c := range cases {
			if r.check.ListsTests() && w.matches(c) {
				seen = append(seen, sighting{r, c})
			}
		}
	}
	return seen
}

// anyClaimedTest reports whether bad holds for the sightings of any claimed test.
func (j *judge) anyClaimedTest(ctx context.Context, bad func([]sighting) bool) (bool, error) {
	for _, r := range j.requirements() {
		if r.Proof.Test == "" || !j.claim.claims(r.ID) {
			continue
		}
		tests, err := j.wantedBy(ctx, r)
		if err != nil || slices.ContainsFunc(tests, func(w wanted) bool { return bad(j.sightings(w)) }) {
			return true, err
		}
	}
	return false, nil
}

func (j *judge) unseenTests(ctx context.Context) (bool, error) {
	return j.anyClaimedTest(ctx, func(seen []sighting) bool { return !hasStatus(seen, report.Pass) && !hasStatus(seen, report.Fail) })
}

func (j *judge) unprovenTests(ctx context.Context) (bool, error) {
	return j.anyClaimedTest(ctx, func(seen []sighting) bool { return !hasStatus(seen, report.Pass) || hasStatus(seen, report.Fail) })
}

func hasStatus(seen []sighting, status report.Status) bool {
	return slices.ContainsFunc(seen, func(s sighting) bool { return s.Status == status })
}

func (j *judge) proveTest(ctx context.Context, r event.Requirement) (finding, error) {
	tests, err := j.wantedBy(ctx, r)
	if err != nil {
		return finding{}, err
	}
	if len(tests) == 0 {
		return found(contradicted, "no test is marked `@covers %s/%s`", j.task.ID, r.ID), nil
	}
	var names []string
	for _, w := range tests {
		seen := j.sightings(w)
		f := j.passes(w.name, seen)
		seen = slices.DeleteFunc(seen, func(s sighting) bool { return s.Status != report.Pass })
		if f.kind == proven && r.Proof.Red {
			f, err = j.proveRed(ctx, r, w, seen)
		}
		if f.kind != proven || err != nil {
			return f, err
		}
		if names = append(names, seen[0].ID()+" passes"); f.why != "" {
			names[len(names)-1] += ", and " + f.why
		}
	}
	return found(proven, "%s", strings.Join(names, "; ")), nil
}

// passes judges the sightings of one named test.
func (j *judge) passes(name string, seen []sighting) finding {
	for _, s := range seen {
		switch {
		case s.run.status == event.Error:
			return found(undecided, "the check %s gave no result: %s", s.run.check.Name, s.run.why)
		case s.Flaky || slices.ContainsFunc(s.run.flaky, func(c report.Case) bool { return c.ID() == s.ID() }) ||
			s.Status == report.Fail && s.run.status == event.Flaky:
			return found(undecided, "%s is flaky, and a test that only sometimes passes is no proof", s.ID())
		case s.Status == report.Fail:
			return found(contradicted, "%s fails", s.ID())
		}
	}
	if hasStatus(seen, report.Pass) {
		return finding{kind: proven}
	}
	for _, r := range j.runs {
		if r.check.ListsTests() && (r.status == event.Error || r.status == event.Deferred) && !check.RanNothing(r.first.Receipt) {
			return found(undecided, "%s was not seen, and the check %s gave no result: %s", name, r.check.Name, r.why)
		}
	}
	if len(seen) > 0 {
		return found(contradicted, "%s was skipped", seen[0].ID())
	}
	return found(contradicted, "no test named %s ran", name)
}
