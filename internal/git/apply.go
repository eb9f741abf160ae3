package git

import "context"

// Apply returns tree with a unified diff applied to it.
func (r *Repo) Apply(ctx context.Context, tree string, patch []byte) (string, error) {
	return r.edit(ctx, tree, func(index string) error {
		// A patch kept by hand outlives its line counts, and one in a config its line ends.
		_, err := r.write(ctx, call{index: index, stdin: patch}, "apply", "--cached", "--recount", "--unidiff-zero", "--ignore-whitespace", "--whitespace=nowarn")
		return err
	})
}
