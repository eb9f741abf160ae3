package report

import (
	"errors"
	"io"
	"strings"
)

type jestReport struct {
	WasInterrupted bool
	TestResults    []struct {
		Name, Status, Message string
		AssertionResults      []struct {
			AncestorTitles, FailureMessages []string
			Title, Status                   string
			Invocations                     int
		}
	}
}

func parseJest(r io.Reader, _ cleaner) ([]Case, error) {
	var report jestReport
	if err := readJSON(r, &report); err != nil {
		return nil, err
	}
	if report.TestResults == nil {
		return nil, errors.New(`it has no "testResults", so jest --json did not write it`)
	}
	var cases []Case
	for _, file := range report.TestResults {
		failed := false
		for _, test := range file.AssertionResults {
			c := Case{Suite: file.Name, Name: strings.Join(append(test.AncestorTitles, test.Title), " > "), Status: Skip}
			switch test.Status {
			case "passed":
				c.Status, c.Flaky = Pass, test.Invocations > 1
			case "failed":
				c.Status, c.Detail, failed = Fail, strings.Join(test.FailureMessages, "\n"), true
			}
			cases = append(cases, c)
		}
		if file.Status == "failed" && !failed {
			name := suiteFailed
			if len(file.AssertionResults) == 0 {
				name = notLoaded
			}
			cases = append(cases, broken(file.Name, name, strings.Replace(stripANSI(file.Message), "● Test suite failed to run", "", 1)))
		}
	}
	if report.WasInterrupted {
		cases = append(cases, broken("", notFinished, "Jest was interrupted"))
	}
	return cases, nil
}
