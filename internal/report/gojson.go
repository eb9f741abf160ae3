package report

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"surety/internal/nesting"
)

type goEvent struct {
	Action, Package, Test, Output string
	ImportPath, FailedBuild       string
}

// cutGoEvent finds the event in line. Another program's unfinished line may
// come before it.
func cutGoEvent(line string) (before string, e goEvent, ok bool) {
	i := goEventStart(line)
	if i < 0 || json.Unmarshal([]byte(line[i:]), &e) != nil || e.Action == "" || e.Package+e.ImportPath == "" {
		return line, goEvent{}, false
	}
	return line[:i], e, true
}

// goEventStart is -1 for a line that can hold no event.
func goEventStart(line string) int {
	if strings.HasPrefix(line, `{"`) {
		return 0
	}
	return strings.Index(line, `{"Time":"`)
}

func readableGo(dst io.Writer, src io.Reader) error {
	r, w := bufio.NewReader(src), bufio.NewWriter(dst)
	for {
		line, readErr := r.ReadString('\n')
		before, e, _ := cutGoEvent(line)
		if _, err := w.WriteString(before + e.Output); err != nil {
			return err
		}
		// Whoever follows a running command should not wait for a full buffer.
		if r.Buffered() == 0 {
			if err := w.Flush(); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return readErr
		}
	}
}

type goStream struct {
	packages []*goPackage
	byName   map[string]*goPackage
	builds   map[string][]byte // compiler output by import path
	heading  string            // the import path that plain lines belong to
	unbuilt  []string          // import paths that failed to build
}

func parseGo(r io.Reader, cl cleaner) ([]Case, error) {
	s := goStream{byName: map[string]*goPackage{}, builds: map[string][]byte{}}
	err := eachLine(r, func(line string) error {
		if i := goEventStart(line); i >= 0 && len(line) > MaxJSONDepth {
			if err := nesting.Check([]byte(line[i:]), MaxJSONDepth); err != nil {
				return fmt.Errorf("it is %w", err)
			}
		}
		if _, e, ok := cutGoEvent(line); ok {
			s.event(e)
		} else {
			s.plain(line)
		}
		return nil
	})
	var cases []Case
	blamed := map[string]bool{}
	for _, p := range s.packages {
		if p.failedBuild == "" {
			cases = append(cases, p.cases(cl)...)
			continue
		}
		blamed[p.failedBuild] = true
		cases = append(cases, broken(p.name, notBuilt, cmp.Or(s.compilerLines(p.failedBuild), string(p.output))))
	}
	for _, path := range s.unbuilt {
		if len(blamed) == 0 {
			cases = append(cases, broken(withoutVariant(path), notBuilt, s.compilerLines(path)))
		}
	}
	return cases, err
}

// withoutVariant turns "shop/cart [shop/cart.test]" into "shop/cart".
func withoutVariant(importPath string) string {
	name, _, _ := strings.Cut(importPath, " ")
	return name
}

// compilerLines returns what the compiler said of a package. Before Go 1.24
// nothing tells which dependency was at fault, so the answer may be all it said.
func (s *goStream) compilerLines(importPath string) string {
	out := s.builds[importPath]
	if len(out) == 0 {
		out = s.builds[""]
	}
	return string(out)
}

func (s *goStream) pkg(name string) *goPackage {
	if s.byName[name] == nil {
		s.byName[name] = &goPackage{name: name, byName: map[string]*goTest{}}
		s.packages = append(s.packages, s.byName[name])
	}
	return s.byName[name]
}

// plain reads a line that is no event: before Go 1.24, build errors are such.
func (s *goStream) plain(line string) {
	if name, ok := failedToBuild(line); ok {
		s.pkg(name).failedBuild = name
	} else if path, ok := strings.CutPrefix(line, "# "); ok {
		s.heading = strings.TrimSuffix(withoutVariant(path), "_test")
	} else if s.heading != "" {
		s.builds[s.heading] = append(s.builds[s.heading], line+"\n"...)
		s.builds[""] = append(s.builds[""], line+"\n"...)
	}
}

func failedToBuild(line string) (pkg string, ok bool) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(line), "FAIL\t")
	pkg, why, _ := strings.Cut(rest, " ")
	return pkg, ok && (why == "[build failed]" || why == "[setup failed]")
}

func (s *goStream) event(e goEvent) {
	switch {
	case e.Action == "build-output":
		if !strings.HasPrefix(e.Output, "# ") {
			s.builds[e.ImportPath] = append(s.builds[e.ImportPath], e.Output...)
		}
	case e.Action == "build-fail":
		s.unbuilt = append(s.unbuilt, e.ImportPath)
	case e.Package != "":
		s.pkg(e.Package).event(e)
	}
}
