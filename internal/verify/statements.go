package verify

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"surety/internal/event"
	"surety/internal/fail"
)

// tidyStatements spells each pointer as the policy and git do.
func (j *judge) tidyStatements() error {
	j.claim.Statements = slices.Clone(j.claim.Statements)
	for i := range j.claim.Statements {
		s := &j.claim.Statements[i]
		for _, field := range []*string{&s.Text, &s.Commit, &s.Check, &s.Path, &s.URL} {
			*field = strings.TrimSpace(*field)
		}
		if s.Text == "" {
			return fail.Usagef("--claims: statement %d has no `text`", i+1)
		}
		for _, name := range j.policy.Names() {
			if j.policy.Checks[s.Check] == nil && strings.EqualFold(name, s.Check) {
				s.Check = name
			}
		}
	}
	return nil
}

// pointless says why s gives nothing to check, or returns "".
func (j *judge) pointless(s event.Statement) string {
	if s.Check != "" && j.policy.Checks[s.Check] == nil {
		return fmt.Sprintf("names the check %q, which the policy does not have", s.Check)
	}
	if u, err := url.Parse(s.URL); s.URL != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return fmt.Sprintf("points to %q, which is not a web address", s.URL)
	}
	if strings.TrimSpace(s.Commit+s.Check+s.Path+s.URL) == "" {
		return "points to nothing; give it a commit, check, path or url"
	}
	return ""
}

func (j *judge) proveStatements(ctx context.Context) error {
	if j.claim == nil {
		return nil
	}
	for _, s := range j.claim.Statements {
		findings, err := j.followPointers(ctx, s)
		if err != nil {
			return err
		}
		result := event.StatementResult{Text: s.Text, Proven: !slices.ContainsFunc(findings, func(f finding) bool { return f.kind != proven })}
		var whys []string
		for _, f := range findings {
			j.weigh(fmt.Sprintf("%q", s.Text), f)
			whys = append(whys, f.why)
		}
		result.Why = strings.Join(whys, "; ")
		j.report.Statements = append(j.report.Statements, result)
	}
	return nil
}

func (j *judge) followPointers(ctx context.Context, s event.Statement) ([]finding, error) {
	var findings []finding
	for _, pointer := range []struct {
		value  string
		follow func() (finding, error)
	}{
		{s.Commit, func() (finding, error) { return j.proveCommit(ctx, s.Commit) }},
		{s.Check, func() (finding, error) { return j.proveCheck(s.Check), nil }},
		{s.Path, func() (finding, error) { return j.proveFile(ctx, s.Path, "") }},
		// Fetching an address that an agent chose would be a request made in the user's name.
		{s.URL, func() (finding, error) { return found(referred, "%s is recorded, not fetched", s.URL), nil }},
	} {
		if pointer.value == "" {
			continue
		}
		f, err := pointer.follow()
		if err != nil {
			return nil, err
		}
		findings = append(findings, f)
	}
	return findings, nil
}

func (j *judge) proveCommit(ctx context.Context, rev string) (finding, error) {
	c, err := j.w.Repo.Commit(ctx, rev)
	if err != nil || c.ID == "" || j.tip.ID == "" {
		return found(contradicted, "there is no commit %s", rev), err
	}
	if behind, err := j.w.Repo.IsAncestor(ctx, c.ID, j.tip.ID); err != nil || !behind {
		return found(contradicted, "the commit %s is not part of this work", rev), err
	}
	return found(proven, "the commit %s is part of this work", event.Short(c.ID)), nil
}
