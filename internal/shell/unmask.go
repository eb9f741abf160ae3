package shell

import (
	"path"
	"slices"
	"strings"
)

// Unmask is Masks for someone who has to be told what to type. It returns the
// command whose failure is lost, or "", and a script that keeps it: one that does
// all that this one does, if there is a plain way to write that.
func Unmask(script string, watched func(args []string) bool) (command, corrected string) {
	file, err := parse(script)
	if err != nil {
		return "", ""
	}
	var last []string
	lost := masked(file, func(args []string) bool {
		is := watched(args)
		if is {
			last = args
		}
		return is
	})
	if lost == nil {
		return "", ""
	}
	const pipefail = "set -o pipefail; "
	candidates := []string{pipefail + script}
	for _, s := range file.Stmts[:len(file.Stmts)-1] {
		end := int(s.End().Offset())
		if before := strings.TrimSuffix(script[:end], ";"); !s.Background && len(candidates) < 20 {
			// A subshell's exit leaves the agent's own shell running.
			kept := before + "; rc=$?" + strings.TrimRight(script[len(before):], "; \n") + "; (exit $rc)"
			candidates = append(candidates, kept, pipefail+kept)
		}
	}
	for _, candidate := range append(candidates, lost.command) {
		if still, err := Masks(candidate, watched); !still && err == nil && keeps(candidate, watched) {
			return lost.command, candidate
		}
	}
	return lost.command, Join(last)
}

// keeps reports whether script, for all that can be known, fails when the watched commands do.
func keeps(script string, watched func([]string) bool) bool {
	file, _ := parse(script) // The caller has parsed it.
	fuel := maxFuel
	for t := range trials(file, &fuel, func(_ *trial, _ string, args []string) bool { return watched(args) }) {
		if t.lost != nil && (t.exitsZero || t.gaveUp) {
			return false
		}
	}
	return true
}

// Watch returns a test for the calls that run one of scripts, or its runner with
// other arguments. Behind a package script or a recipe, any test runner may be its.
func Watch(scripts []string) func(args []string) bool {
	var known [][]string
	indirect := false
	for _, script := range scripts {
		var runners, others [][]string
		for _, e := range Effects(script, "") {
			if id := identity(e.Args); IsRunner(e.Args) && len(id) > 0 {
				runners, indirect = append(runners, id), indirect || among(id[0], "npm make just task")
			} else if len(id) > 0 && !isInert(e.Args[0]) && !among(e.Args[0], "cd set test [ exit wait trap") {
				others = append(others, id)
			}
		}
		if known = append(known, runners...); runners == nil && others != nil {
			known = append(known, others[len(others)-1]) // Those before it only prepare.
		}
	}
	return func(args []string) bool {
		id := identity(args)
		return indirect && runsTests(args) || !anyAmong(args[1:], asides) && slices.ContainsFunc(known, func(k []string) bool {
			return len(id) >= len(k) && slices.Equal(id[:len(k)], k)
		})
	}
}

// identity is what stays of a call however it is launched: "pytest", "go test",
// "npm test", or for another program its name and operands.
func identity(args []string) []string {
	if args = unwrap(args); len(args) == 0 {
		return nil
	}
	name, operands := path.Base(args[0]), skipOptions(args[1:], valuedOptions)
	verb := strings.Join(operands[:min(len(operands), 1)], "")
	switch i := slices.Index(args, "-m"); {
	case strings.HasPrefix(name, "python") && i > 0:
		return identity(args[i+1:])
	case among(name, "npx bunx pnpx uvx") || isShell(name) && !anyAmong(args, "-c -n"):
		return identity(operands)
	case among(name, "uv poetry pdm pipenv hatch bundle npm pnpm yarn bun") && among(verb, "exec dlx x"),
		among(name, "uv poetry pdm pipenv hatch") && verb == "run":
		return identity(skipOptions(operands[1:], valuedOptions))
	case among(name, "npm pnpm yarn bun"):
		if among(verb, "run run-script") {
			operands = skipOptions(operands[1:], valuedOptions)
		} else if verb == "t" {
			operands = []string{"test"}
		}
		return append([]string{"npm"}, operands[:min(len(operands), 1)]...)
	case among(name, checkers) && IsRunner(args):
		return []string{name}
	case among(name, checkers):
		return nil
	case name == "node" && slices.Contains(args, "--test"):
		return []string{name, "--test"}
	case IsRunner(args):
		return []string{name, verb}
	}
	return append([]string{name}, slices.DeleteFunc(operandsOf(args[1:], ""), func(s string) bool { return strings.Contains(s, "{") })...)
}
