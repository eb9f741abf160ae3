package verify

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"surety/internal/check"
	"surety/internal/event"
	"surety/internal/report"
)

// unitRows returns a report on each unit of a check, given that on the whole.
func (j *judge) unitRows(r *run, whole CheckReport) []CheckReport {
	if !r.ran() || r.status == event.Deferred {
		return nil
	}
	cases, unitOf := map[string][]report.Case{}, map[string]string{}
	for _, c := range r.first.List {
		cases[c.Unit], unitOf[c.ID()] = append(cases[c.Unit], c), c.Unit
	}
	// No one unit may be to blame, as when none has a test.
	blameless := r.status != event.Pass && len(whole.Flaky) == 0 && !slices.ContainsFunc(r.first.Units, func(u check.UnitResult) bool { return !u.Passed })
	var rows []CheckReport
	for _, u := range r.first.Units {
		row := whole
		row.Unit, row.Reused, row.Receipt = u.Name, r.first.Reused || u.Receipt != "", cmp.Or(u.Receipt, r.first.ID)
		// What cannot be placed may be any unit's that has not passed.
		foreign := func(test string) bool { return unitOf[test] != u.Name && (unitOf[test] != "" || u.Passed) }
		row.Failures = slices.DeleteFunc(slices.Clone(whole.Failures), func(f Failure) bool { return foreign(f.Test) })
		row.Failed, row.Flaky = slices.DeleteFunc(slices.Clone(whole.Failed), foreign), slices.DeleteFunc(slices.Clone(whole.Flaky), foreign)
		if row.Tests != nil && len(cases[""]) == 0 {
			row.Tests = new(event.Counts(report.Count(cases[u.Name])))
		}
		switch {
		case blameless:
			row.Failures = whole.Failures
		case len(row.Failures) > 0 || r.status == event.Error && !u.Passed:
		case len(row.Flaky) > 0 && r.status != event.Pass:
			row.Status = event.Flaky
		case u.Passed || r.status == event.Fail && len(cases[u.Name]) > 0:
			row.Status, row.Why, row.Excerpt, row.SecondRun = event.Pass, "", "", ""
		}
		if row.Reused {
			row.WallMS, row.Log = 0, ""
		}
		if j.opts.Explain {
			row.Explain = cmp.Or(u.Why, whole.Explain)
		}
		rows = append(rows, row)
	}
	return rows
}

// explanation says why a check as a whole ran, was reused or waits.
func (r *run) explanation() string {
	switch {
	case r.status == event.Deferred:
		return r.why
	case r.first.Reused:
		return "nothing that it depends on has changed"
	case r.first.Whole != "" && r.first.Whole != r.because && r.check.Units.Kind+r.check.Units.Run != "":
		return r.because + "; it runs whole, since " + r.first.Whole
	}
	return r.because
}

// MarshalJSON gives a check that has units an entry for each.
func (r Report) MarshalJSON() ([]byte, error) {
	type plain Report
	flat := plain(r)
	flat.Checks = []CheckReport{}
	for _, c := range r.Checks {
		if flat.Checks = append(flat.Checks, c.Units...); len(c.Units) == 0 {
			flat.Checks = append(flat.Checks, c)
		}
	}
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false) // The caller's encoder does that, if it wants to.
	err := enc.Encode(flat)
	return out.Bytes(), err
}
