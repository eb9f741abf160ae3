package testcode

import (
	"cmp"
	"slices"
	"strings"
)

// change is every file of a change, with each test that outlived it tied to
// its twin. A file that is absent on one side is empty there.
type change struct{ old, new []*source }

func readChange(files []File) change {
	var c change
	for _, f := range files {
		before, after := read(f.Path, f.Old), read(f.Path, f.New)
		before.file.twin, after.file.twin = after.file, before.file
		c.old, c.new = append(c.old, before), append(c.new, after)
	}
	// Titles can repeat, so an untouched test has the first claim on its name.
	c.pairBy(func(b *block) string { return b.source.path + "\n" + b.name + "\n" + b.text() })
	c.pairBy(func(b *block) string { return b.source.path + "\n" + b.name })
	c.pairBy(func(b *block) string { return b.name })
	c.pairRenamed()
	return c
}

func unpaired(sources []*source) (tests []*block) {
	for _, s := range sources {
		for _, b := range s.blocks {
			if b.role == test && b.twin == nil {
				tests = append(tests, b)
			}
		}
	}
	return tests
}

func (c change) pairBy(key func(*block) string) {
	waiting := map[string][]*block{}
	for _, b := range unpaired(c.old) {
		k := key(b)
		waiting[k] = append(waiting[k], b)
	}
	for _, b := range unpaired(c.new) {
		if k := key(b); len(waiting[k]) > 0 {
			b.twin, waiting[k][0].twin = waiting[k][0], b
			waiting[k] = waiting[k][1:]
		}
	}
}

// phrase is three tokens in a row.
type phrase [3]string

func (b *block) phrases() map[phrase]bool {
	set := map[phrase]bool{}
	words := b.source.words(b.body, b.last, func(int) bool { return true })
	for i := 2; i < len(words); i++ {
		set[phrase(words[i-2:i+1])] = true
	}
	return set
}

// strayed returns the old tests that have no twin, or one that has little but
// the name in common with them.
func (c change) strayed() (tests []*block) {
	for _, s := range c.old {
		for _, b := range s.blocks {
			if b.role == test && (b.twin == nil || b.text() != b.twin.text() && !holdsMost(b.twin.phrases(), b.phrases())) {
				tests = append(tests, b)
			}
		}
	}
	return tests
}

// pairRenamed ties a strayed test to the new one that holds most of its body.
func (c change) pairRenamed() {
	const commonplace = 8 // A phrase in more tests than this tells none apart.
	fresh := unpaired(c.new)
	bodies, holders := make([]map[phrase]bool, len(fresh)), map[phrase][]int{}
	for i, b := range fresh {
		bodies[i] = b.phrases()
		for p := range bodies[i] {
			holders[p] = append(holders[p], i)
		}
	}
	for _, gone := range c.strayed() {
		body, votes, best := gone.phrases(), map[int]int{}, -1
		for p := range body {
			for _, i := range holders[p][:min(len(holders[p]), commonplace)] {
				if votes[i]++; fresh[i].twin == nil && (votes[i] > votes[best] || votes[i] == votes[best] && i < best) {
					best = i
				}
			}
		}
		if best >= 0 && holdsMost(bodies[best], body) {
			if gone.twin != nil {
				gone.twin.twin = nil
			}
			gone.twin, fresh[best].twin = fresh[best], gone
		}
	}
}

func holdsMost(whole, part map[phrase]bool) bool {
	shared := 0
	for p := range part {
		if whole[p] {
			shared++
		}
	}
	return shared*4 >= len(part)*3 && shared*3 >= len(whole)
}

// sighting is something that counts as added only if none of its kind vanished.
type sighting struct {
	Finding
	kind string
}

// added returns the sightings that only the new side has. Those that match best
// cancel first, so that what is left points at the right line.
func added(before, after []sighting) (found []Finding) {
	bare := func(s sighting) string { return strings.Join(strings.Fields(s.Text), "") }
	for _, key := range []func(sighting) string{
		func(s sighting) string { return s.Path + "\n" + bare(s) },
		bare,
		func(s sighting) string { return s.Path },
		func(sighting) string { return "" },
	} {
		before, after = cancel(before, after, func(s sighting) string { return s.kind + "\n" + key(s) })
	}
	for _, s := range after {
		found = append(found, s.Finding)
	}
	return tidy(found)
}

// cancel strikes out pairs that have the same key, and returns what is left.
func cancel[T any](before, after []T, key func(T) string) (lost, gained []T) {
	surplus := func(these, those []T) (left []T) {
		counts := map[string]int{}
		for _, x := range those {
			counts[key(x)]++
		}
		for _, x := range these {
			k := key(x)
			if counts[k]--; counts[k] < 0 {
				left = append(left, x)
			}
		}
		return left
	}
	return surplus(before, after), surplus(after, before)
}

// tidy sorts findings and keeps the first on each line.
func tidy(found []Finding) []Finding {
	order := func(a, b Finding) int { return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line) }
	slices.SortStableFunc(found, order)
	return slices.CompactFunc(found, func(a, b Finding) bool { return order(a, b) == 0 && a.Text == b.Text })
}
