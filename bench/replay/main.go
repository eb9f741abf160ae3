// Replay verifies a repository's last changes one by one, and sets the cost of
// each beside that of a full pass. docs/speed.md has the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"

	"surety/internal/disk"
)

const (
	goConfig = `checks:
  test: {run: "go test -json -count=1 {units}", report: go-json, units: go, tests: ["**/*_test.go", "**/testdata/**"], timeout: 1h}
`
	goModules = `go list -e -deps -test -f '{{with .Module}}{{if and (not .Main) (not $.ForTest)}}{{$.ImportPath}}{{end}}{{end}}' ./... | xargs -r go build`
)

func main() {
	log.SetFlags(0)
	r := &replay{}
	flag.IntVar(&r.changes, "n", 100, "changes to replay")
	flag.IntVar(&r.every, "every", 1, "run the baselines at only every so many changes")
	flag.IntVar(&r.fullRuns, "overhead", 3, "pairs of full passes that measure Surety's overhead")
	flag.StringVar(&r.paths, "paths", "*.go go.mod go.sum", "replay the changes that touch these `pathspecs`")
	flag.StringVar(&r.config, "config", "", "Surety's config `file` (default: one check, go test)")
	flag.StringVar(&r.full, "full", "go test -json -count=1 ./...", "the `command` of a full pass")
	flag.StringVar(&r.cached, "cached", "go test ./...", "the `command` of a second baseline, if any")
	flag.StringVar(&r.shared, "shared", goModules, "a `command` that fills a cache which all three use; its cost is added to each")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench/replay [flags] REPOSITORY")
		flag.PrintDefaults()
	}
	if flag.Parse(); flag.NArg() != 1 || r.changes < 1 || r.every < 1 {
		flag.Usage()
		os.Exit(2)
	}
	var err error
	if r.dir, err = os.MkdirTemp("", "surety-replay-"); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s/%s, %d cores, %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	if err := errors.Join(r.run(flag.Arg(0)), disk.RemoveAll(r.dir)); err != nil {
		log.Fatal(err)
	}
}
