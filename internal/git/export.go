package git

import "context"

// Export lays tree out in dir, once, as Checkout would.
func (r *Repo) Export(ctx context.Context, tree, dir string) error {
	index, remove, err := r.tempIndex()
	if err != nil {
		return err
	}
	defer remove()
	_, err = r.Checkout(ctx, tree, dir, index)
	return err
}
