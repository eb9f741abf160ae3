package hookfile

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tailscale/hujson"
)

// Hook is a handler and when it runs.
type Hook struct {
	Event, Matcher string
	Handler
}

// Handler is what a hook runs.
type Handler struct {
	Type          string `json:"type"`
	Command       string `json:"command"`
	Timeout       int    `json:"timeout,omitempty"` // In the harness's own unit.
	StatusMessage string `json:"statusMessage,omitempty"`
}

// group is one element of an event's array.
type group struct {
	Matcher string    `json:"matcher,omitempty"`
	Hooks   []Handler `json:"hooks"`
}

// groupDepth counts the containers around a group: the file, "hooks" and an event.
const groupDepth = 3

// Hooks lists the file's hooks in order, passing over what has another shape.
func (f *File) Hooks() (hooks []Hook) {
	f.walk(func(h Hook, _ *hujson.Value) { hooks = append(hooks, h) })
	return hooks
}

func (f *File) walk(visit func(Hook, *hujson.Value)) {
	for _, event := range children(member(&f.root, "hooks")) {
		for _, g := range children(event.value) {
			for _, handler := range children(member(g.value, "hooks")) {
				h := Hook{Event: event.name, Matcher: text(member(g.value, "matcher"))}
				_ = json.Unmarshal(handler.value.Pack(), &h.Handler) // A field of another type stays zero.
				visit(h, handler.value)
			}
		}
	}
}

// Set makes want the only hooks for which ours is true. One that is there
// already keeps its place and the user's adjustments, and gets the new command.
// After an error the File must not be saved.
func (f *File) Set(want []Hook, ours func(Handler) bool) error {
	missing := slices.Clone(want)
	stale := map[hujson.ValueTrimmed]bool{}
	f.walk(func(h Hook, v *hujson.Value) {
		if !ours(h.Handler) {
			return
		}
		i := slices.IndexFunc(missing, func(w Hook) bool { return w.Event == h.Event && w.Matcher == h.Matcher })
		command := member(v, "command")
		if i < 0 || command == nil {
			stale[v.Value] = true
			return
		}
		if h.Command != missing[i].Command {
			command.Value, f.edited = hujson.String(missing[i].Command), true
		}
		missing = slices.Delete(missing, i, i+1)
	})
	for _, h := range missing {
		if err := f.add(h); err != nil {
			return err
		}
	}
	if len(stale) > 0 {
		f.edited, f.vacant = true, prune(&f.root, 0, stale)
	}
	return nil
}

func (f *File) add(h Hook) error {
	f.edited = true
	g := group{Matcher: h.Matcher, Hooks: []Handler{h.Handler}}
	hooks := member(&f.root, "hooks")
	switch groups := member(hooks, h.Event); {
	case hooks == nil:
		return f.layout.insert(&f.root, 0, "hooks", map[string][]group{h.Event: {g}}, !f.blank())
	case groups == nil:
		return f.layout.insert(hooks, 1, h.Event, []group{g}, true)
	case groups.Value.Kind() == '[':
		return f.layout.insert(groups, 2, "", g, true)
	default:
		return f.refuse(groups.StartOffset, fmt.Sprintf("%q is not an array", h.Event))
	}
}

// prune removes the stale objects under v, and with them whatever was there
// only to hold them. It reports whether v itself should go.
func prune(v *hujson.Value, depth int, stale map[hujson.ValueTrimmed]bool) bool {
	if v.Value.Kind() == '{' && stale[v.Value] {
		return true
	}
	all := children(v)
	if len(all) == 0 {
		return false
	}
	inside, wasEmpty := cutEmptyMark(all[0].lead)
	pruned := false
	for i, c := range slices.Backward(all) {
		if prune(c.value, depth+1, stale) {
			remove(v, i)
			pruned = true
		}
	}
	left := children(v)
	switch {
	case !pruned:
		return false
	case len(left) == 0:
		*closingSpace(v) = inside
		return !wasEmpty
	}
	return depth == groupDepth && len(left) == 1 && left[0].name == "matcher"
}
