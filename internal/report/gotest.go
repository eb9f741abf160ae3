package report

import (
	"cmp"
	"slices"
	"strings"
)

type goTest struct {
	name    string
	status  Status // the worst of its runs so far
	running bool
	output  []byte
}

type goPackage struct {
	name        string
	tests       []*goTest // parents come before their subtests
	byName      map[string]*goTest
	output      []byte
	running     bool
	failed      bool
	failedBuild string // the key of its compiler output
}

func (p *goPackage) event(e goEvent) {
	// A binary that exits inside a test has its own result credited to that test.
	if e.Test != "" && hasPrefix(e.Output, "ok  \t"+p.name+"\t", "FAIL\t"+p.name+"\t") {
		if t := p.byName[e.Test]; t != nil && t.running {
			t.status, t.output = Fail, append(t.output, "\n"+unfinished...)
			p.running = false
			return
		}
	}
	if e.Test != "" {
		p.test(e.Test).event(e)
		return
	}
	switch e.Action {
	case "start":
		p.running = true
	case "output":
		p.output = append(p.output, e.Output...)
		if _, ok := failedToBuild(e.Output); ok {
			p.failedBuild = p.name
		}
	case "pass", "fail", "skip":
		p.running, p.failed = false, p.failed || e.Action == "fail"
		p.failedBuild = cmp.Or(e.FailedBuild, p.failedBuild)
	}
}

func (p *goPackage) test(name string) *goTest {
	if p.byName[name] == nil {
		p.byName[name] = &goTest{name: name}
		p.tests = append(p.tests, p.byName[name])
	}
	return p.byName[name]
}

func (t *goTest) event(e goEvent) {
	switch e.Action {
	case "run":
		if t.running && !t.benchmark() {
			t.status = Fail
		}
		t.running = true
	case "output":
		t.output = append(t.output, e.Output...)
	case "pass", "fail", "skip":
		if t.running, t.status = false, worse(t.status, Status(e.Action)); t.status != Fail {
			t.output = nil
		}
	}
}

// benchmark reports whether t is one: those that succeed have no closing event.
func (t *goTest) benchmark() bool { return strings.HasPrefix(t.name, "Benchmark") }

// worse combines two outcomes of one test. Either may be empty.
func worse(a, b Status) Status {
	if a == Fail || b == Fail {
		return Fail
	}
	if a == Pass || b == Pass {
		return Pass
	}
	return cmp.Or(a, b)
}

func (p *goPackage) parent(t *goTest) *goTest {
	for i := len(t.name) - 1; i > 0; i-- {
		if t.name[i] == '/' && p.byName[t.name[:i]] != nil {
			return p.byName[t.name[:i]]
		}
	}
	return nil
}

func (p *goPackage) cases(cl cleaner) []Case {
	var cases []Case
	subtests := map[*goTest]Status{}
	culprit := map[*goTest]int{} // where in cases a test's last failing subtest is
	failed := false
	for _, t := range slices.Backward(p.tests) {
		c := Case{Suite: p.name, Name: t.name, Status: t.outcome(subtests[t])}
		if c.Status == "" {
			continue
		}
		at := len(cases)
		if c.Status == Fail {
			failed = true
			logged, crash := goDetail(string(t.output), cl)
			// Go prints a subtest's panic under the outermost test.
			if sub, ok := culprit[t]; ok {
				at = sub
				cases[sub].Detail += crash
				c.Detail = strings.TrimSuffix(logged, unfinished+"\n")
			} else if c.Detail = logged + crash; t.running && crash == "" {
				c.Detail += unfinished + "\n"
			}
		}
		cases = append(cases, c)
		if parent := p.parent(t); parent != nil {
			if c.Status == Fail && subtests[parent] != Fail {
				culprit[parent] = at
			}
			subtests[parent] = worse(subtests[parent], c.Status)
		}
	}
	slices.Reverse(cases)
	logged, crash := goDetail(string(p.output), cl)
	switch {
	case p.failed && (!failed || crash != ""):
		cases = append(cases, broken(p.name, suiteFailed, logged+crash))
	case p.running && !failed:
		cases = append(cases, broken(p.name, notFinished, logged+crash+"the output ends before the package's result"))
	}
	return cases
}

// outcome is the test's status, given the worst status of its subtests.
func (t *goTest) outcome(subtests Status) Status {
	switch {
	case t.running && t.benchmark():
		return worse(t.status, Pass)
	case t.running || subtests == Fail:
		return Fail
	case t.status == Pass && subtests == Skip:
		return Skip
	}
	return t.status
}

// goDetail splits a test's output into what it logged and, if it crashed, the
// message with the first frames in the project.
func goDetail(output string, cl cleaner) (logged, crash string) {
	var log, stack strings.Builder
	crashed, inStack, frames, function := false, false, 0, ""
	for line := range strings.Lines(output) {
		text := strings.TrimSpace(line)
		crashed = crashed || hasPrefix(line, "panic: ", "fatal error: ")
		inStack = inStack || crashed && strings.HasPrefix(line, "goroutine ")
		switch {
		case inStack:
			file, _, _ := strings.Cut(cl.relative(text), " +0x")
			if line[0] != '\t' {
				function = text[:max(0, strings.LastIndexByte(text, '('))]
			} else if frames < stackFrames && function != "" && projectFrame(function, file, cl) {
				frames++
				stack.WriteString("  " + file + " in " + function[strings.LastIndexByte(function, '/')+1:] + "\n")
			}
		case crashed:
			message, _, _ := strings.Cut(strings.TrimRight(line, "\n"), " [recovered")
			stack.WriteString(message + "\n")
		case text != "" && text != "FAIL" && text != "PASS" && !hasPrefix(text, "=== ", "--- FAIL", "--- PASS", "--- SKIP", "FAIL\t"):
			log.WriteString(strings.TrimPrefix(strings.TrimRight(line, "\n"), "    ") + "\n")
		}
	}
	return log.String(), stack.String()
}

// projectFrame reports whether a frame, whose file has been made relative if it
// is in the checkout, is the project's own.
func projectFrame(function, file string, cl cleaner) bool {
	if hasPrefix(function, "testing.", "runtime.", "created by ", "panic") || hasPrefix(file, "_testmain.go", "vendor/") || strings.Contains(file, "@v") {
		return false
	}
	return len(cl.roots) == 0 || !strings.HasPrefix(file, "/")
}
