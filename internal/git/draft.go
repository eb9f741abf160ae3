package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
)

// A File is a blob in a tree.
type File struct {
	Path, ID string
	Size     int64
}

// Sized lists the files of a commit with their sizes, in the order of their paths.
func (r *Repo) Sized(ctx context.Context, commit string) (files []File, err error) {
	out, err := r.run(ctx, call{}, "ls-tree", "-r", "-l", "-z", "--full-tree", commit)
	for _, record := range records(out) {
		about, path, _ := strings.Cut(record, "\t")
		if f := strings.Fields(about); len(f) == 4 && f[1] == "blob" {
			size, _ := strconv.ParseInt(f[3], 10, 64) // Git prints a number for a blob.
			files = append(files, File{path, f[2], size})
		}
	}
	return files, err
}

// A Draft gathers the changes of one commit for a Peer, on disk. Paths must need no quoting.
type Draft struct {
	repo *Repo
	file *os.File
	*bufio.Writer
	remove func()
}

// longAgo dates these commits, so that they sink to the end of `git log --all`.
const longAgo = "946684800 +0000"

// Draft begins a commit with the files of the commit from, if that is not "".
// With orphan, it has none of its history. The draft must be closed.
func (p Peer) Draft(ctx context.Context, from string, orphan bool, message string) (*Draft, error) {
	who := "Surety <surety@localhost>"
	// Some hosts take only commits by the user who pushes them.
	if out, err := p.Repo.run(ctx, call{config: []string{"user.useConfigOnly=true"}}, "var", "GIT_COMMITTER_IDENT"); err == nil {
		who = string(out[:strings.LastIndexByte(string(out), '>')+1])
	}
	base, err := p.Repo.Commit(ctx, from)
	if err != nil {
		return nil, err
	}
	path, remove, err := p.Repo.tempIndex()
	if err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		remove()
		return nil, err
	}
	d := &Draft{p.Repo, file, bufio.NewWriter(file), remove}
	fmt.Fprintf(d, "commit %s\nmark :1\ncommitter %s %s\ndata %d\n%s\n", draftRef, who, longAgo, len(message), message)
	if from != "" && orphan {
		fmt.Fprintf(d, "M 040000 %s \"\"\n", base.Tree)
	} else if from != "" {
		fmt.Fprintf(d, "from %s\n", from)
	}
	return d, nil
}

// draftRef is a name that fast-import needs. It is reset before it would be written.
const draftRef = "refs/surety/draft"

// Put sets the content of a file.
func (d *Draft) Put(path string, content []byte) {
	fmt.Fprintf(d, "M 100644 inline %s\ndata %d\n%s\n", path, len(content), content)
}

// Delete removes a file.
func (d *Draft) Delete(path string) { fmt.Fprintf(d, "D %s\n", path) }

// Commit writes the commit, on no branch, and returns its id.
func (d *Draft) Commit(ctx context.Context) (string, error) {
	fmt.Fprintf(d, "\nget-mark :1\nreset %s\n\n", draftRef)
	err := d.Flush()
	_, seekErr := d.file.Seek(0, io.SeekStart)
	if err = errors.Join(err, seekErr); err != nil {
		return "", err
	}
	out, err := d.repo.run(ctx, call{own: true, input: d.file}, "fast-import", "--quiet")
	return strings.TrimSpace(string(out)), err
}

// Close drops what is left of the draft.
func (d *Draft) Close() {
	_ = d.file.Close() // All that matters has been read from it.
	d.remove()
}
