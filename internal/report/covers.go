package report

import "strings"

// Covers reports whether a person who wrote name meant the case with this ID,
// or a test or group that it is part of.
func Covers(name, id string) bool {
	// An ID does not say whether its first word is a suite.
	suite, rest, _ := strings.Cut(id, " ")
	for _, c := range []Case{{Name: id}, {Suite: suite, Name: rest}} {
		for end := len(c.Name); end > 0; end-- {
			whole := end == len(c.Name) || c.Name[end] == '/' && (c.Suite != "" || rest == "") || strings.HasPrefix(c.Name[end:], " > ")
			if whole && (Case{Suite: c.Suite, Name: c.Name[:end]}).Matches(name) {
				return true
			}
		}
	}
	return false
}

// Unbuilt reports whether c stands for a suite that did not compile or load,
// so that none of its tests was asked.
func (c Case) Unbuilt() bool { return c.Broken && (c.Name == notBuilt || c.Name == notLoaded) }
