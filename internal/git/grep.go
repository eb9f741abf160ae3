package git

import (
	"context"
	"strings"
)

// Grep returns the paths of the text files in tree that hold word, in any case.
func (r *Repo) Grep(ctx context.Context, tree, word string) ([]string, error) {
	out, err := r.run(ctx, call{}, "grep", "-z", "-l", "-I", "-i", "-F", "--no-color", "-e", word, tree)
	if exitsWith(err, 1) {
		return nil, nil
	}
	paths := records(out)
	for i := range paths {
		paths[i] = strings.TrimPrefix(paths[i], tree+":")
	}
	return paths, err
}
