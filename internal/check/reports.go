package check

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"surety/internal/disk"
	"surety/internal/policy"
	"surety/internal/report"
)

var errNoReport = errors.New("it wrote no report")

// reports is where one run of a check is expected to leave its report.
type reports struct {
	format report.Format
	root   string
	globs  []string
	// path is what {report} stands for: a file that does not exist yet.
	path string
	// stale has the stamps of the files that matched before the run.
	stale map[string]string
	close func()
}

// expectReports makes sure that no file from before the run can pass for its
// report. In a checkout of ours such files are deleted; the user's are only noted.
func expectReports(c *policy.Check, root string, ours bool) (*reports, error) {
	format, glob := c.Format()
	r := &reports{format: format, root: root, stale: map[string]string{}, close: func() {}}
	switch glob {
	case "":
		return r, nil
	case policy.ReportPlaceholder:
		dir, remove, err := tempDir()
		r.path, r.close = filepath.Join(dir, "report"), remove
		if format == report.JUnit {
			r.path += ".xml"
		}
		return r, err
	}
	r.globs = slices.Compact([]string{path.Join(c.Dir, glob), path.Clean(glob)})
	var errs []error
	for _, file := range r.files() {
		if info, err := os.Stat(file); ours {
			errs = append(errs, os.Remove(file))
		} else if err == nil {
			r.stale[file] = disk.Stamp(info)
		}
	}
	return r, errors.Join(errs...)
}

// files returns the report files that are new, by the first glob that finds any.
func (r *reports) files() []string {
	if _, err := os.Stat(r.path); err == nil {
		return []string{r.path}
	}
	var files []string
	for _, glob := range r.globs {
		// The config's globs are valid, and an unreadable folder holds no report.
		_ = doublestar.GlobWalk(os.DirFS(r.root), glob, func(name string, d fs.DirEntry) error {
			file := filepath.Join(r.root, name)
			if info, err := d.Info(); err == nil && info.Mode().IsRegular() && r.stale[file] != disk.Stamp(info) {
				files = append(files, file)
			}
			return nil
		}, doublestar.WithNoFollow())
		if len(files) > 0 {
			break
		}
	}
	slices.Sort(files)
	return files
}

// read returns the cases that the run reported.
func (r *reports) read(output []byte) ([]report.Case, error) {
	if r.path == "" && r.globs == nil {
		return report.Parse(r.format, bytes.NewReader(output), r.root)
	}
	files := r.files()
	if len(files) == 0 {
		return nil, errNoReport
	}
	var all []report.Case
	for _, file := range files {
		f, err := os.Open(file)
		if err != nil {
			return nil, err
		}
		cases, err := report.Parse(r.format, f, r.root)
		if err = errors.Join(err, f.Close()); err != nil {
			return nil, fmt.Errorf("its report %s cannot be read: %w", filepath.Base(file), err)
		}
		all = append(all, cases...)
	}
	report.Renumber(all)
	return all, nil
}

// readable returns a writer that shows a check's output to a person as it
// comes, and a function to call after the last write.
func readable(c *policy.Check, to io.Writer) (io.Writer, func() error) {
	format, _ := c.Format()
	from, w := io.Pipe()
	done := make(chan error, 1)
	go func() {
		err := report.Readable(format, to, from)
		done <- errors.Join(err, from.CloseWithError(err))
	}()
	return w, func() error { return errors.Join(w.Close(), <-done) }
}

// A sharedBuffer keeps the start of what two streams print.
type sharedBuffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *sharedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.data.Write(p[:min(len(p), maxOutput-b.data.Len())])
	return len(p), nil
}
