package units

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"surety/internal/sandbox"
)

// A Read is one thing that a run learnt from the tree: a sign, then a path.
type Read string

// The signs of a Read.
const (
	ofPath      = '=' // a file's content, or whether the path is a folder or absent
	ofListing   = '/' // the names in a folder
	ofOthers    = '-' // the names in a folder, but for sources
	ofSubtree   = '*' // all below a folder
	ofUnwatched = '?' // all below a folder, but for sources
)

const everything = Read(string(ofSubtree) + ".")

// Reads maps what a run learnt to a digest of the answer.
type Reads map[Read]string

// A sieve says whether a use by a process outside any unit matters beyond what
// the keys cover. With listed, a folder's sources matter as well as its other names.
type sieve func(process int, name string) (matters, listed bool)

// answer is what a run on the graph's tree would learn.
func (g *Graph) answer(r Read) string {
	t, name := g.project.Tree, string(r[1:])
	all, other := func(string) bool { return true }, func(name string) bool { return !g.sources[name] }
	switch r[0] {
	case ofListing:
		return t.listing(name, all)
	case ofOthers:
		return t.listing(name, func(name string) bool { return !g.unlisted(name) })
	case ofSubtree:
		return t.digestIf(t.Under(name), all)
	case ofUnwatched:
		return t.digestIf(t.Under(name), other)
	}
	return t.ID(name)
}

// Stale returns the first of reads whose answer is now another, or "".
func (g *Graph) Stale(reads Reads) Read {
	var first Read
	for r, was := range reads {
		if (first == "" || r < first) && g.answer(r) != was {
			first = r
		}
	}
	return first
}

// Explain says why a stale read makes a unit run, given the files that changed.
func (g *Graph) Explain(r Read, changed []string) string {
	name := string(r[1:])
	switch r[0] {
	case ofListing, ofOthers:
		return fmt.Sprintf("it lists the folder %s, whose files came or went", name)
	case ofSubtree:
		return "it may read any file, and " + Changed(changed)
	case ofUnwatched:
		others := slices.DeleteFunc(slices.Clone(changed), func(name string) bool { return g.sources[name] })
		return "its reads could not be watched, and outside the units " + Changed(others)
	}
	return fmt.Sprintf("it reads %s, which changed", name)
}

// Changed says in a few words that files changed.
func Changed(files []string) string {
	switch {
	case len(files) == 0:
		return "a file changed"
	case len(files) > 3:
		return fmt.Sprintf("%s and %d more changed", strings.Join(files[:2], ", "), len(files)-2)
	}
	return strings.Join(files, ", ") + " changed"
}

// An Observation is what the units of one run depend on beyond their keys.
type Observation struct {
	// Own has the reads of each unit, and Shared those that count for all.
	Own    map[string]Reads
	Shared Reads
	// Tangle says how one unit needs another to run before it, if one does.
	Tangle string
}

// Observe sorts what the processes of a run of some units used. With none, the
// run was not watched.
func (g *Graph) Observe(ran []Unit, processes []sandbox.Process) Observation {
	o := Observation{Own: map[string]Reads{}, Shared: Reads{}}
	for _, u := range ran {
		if o.Own[u.Name] = (Reads{}); processes == nil && u.pries {
			g.note(o.Own[u.Name], everything)
		}
	}
	if processes == nil {
		g.note(o.Shared, Read(string(ofUnwatched)+"."))
		return o
	}
	sift, owners := g.sift(ran, processes), make([]string, len(processes))
	for i, p := range processes {
		if owners[i] = owners[p.Parent]; owners[i] == "" && i > 0 && o.Own[g.unitOfProcess(p)] != nil {
			owners[i] = g.unitOfProcess(p)
		}
		to := o.Own[owners[i]]
		if to == nil {
			to = o.Shared
		}
		if p.Blind {
			g.note(to, everything)
		}
		for name, use := range p.Uses {
			matters, listed := true, true
			if owners[i] == "" {
				matters, listed = sift(i, name)
			}
			if matters {
				g.note(to, g.readOf(name, use, owners[i] == "", listed))
			}
		}
	}
	o.Tangle = tangle(processes, owners)
	return o
}

func (g *Graph) note(reads Reads, r Read) {
	if _, known := reads[r]; !known && r != "" {
		reads[r] = g.answer(r)
	}
}

func (g *Graph) readOf(name string, use sandbox.Use, shared, listed bool) Read {
	sign := ofPath
	switch inGit, isGit := strings.CutPrefix(name, ".git/"); {
	// The rest of a checkout's repository is the same for every tree.
	case isGit && (inGit == "index" || inGit == "objects/info/alternates") || !utf8.ValidString(name):
		return everything
	case isGit:
		return ""
	// The keys are of the sources as they were before the run.
	case shared && use.Written && (g.sources[name] || path.Ext(name) == ".go"):
		return everything
	case use.Opens == 0 || !g.project.Tree.isFolder(name):
	case use.Written: // It was renamed, and all in it can be read by other names.
		sign = ofSubtree
	case listed:
		sign = ofListing
	default:
		sign = ofOthers
	}
	return Read(string(sign) + name)
}

// tangle looks for a file that one unit wrote and another only read.
func tangle(processes []sandbox.Process, owners []string) string {
	writers := map[string][]string{}
	for i, p := range processes {
		for name, use := range p.Uses {
			if use.Written && owners[i] != "" && !strings.Contains(name, "__pycache__") {
				writers[name] = append(writers[name], owners[i])
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(writers)) {
		for i, p := range processes {
			if owners[i] != "" && p.Uses[name].Opens > 0 && !slices.Contains(writers[name], owners[i]) {
				return fmt.Sprintf("%s reads %s, which %s writes", owners[i], name, writers[name][0])
			}
		}
	}
	return ""
}

// filesOf is the set of all that units are built from.
func filesOf(units []Unit) map[string]bool {
	files := map[string]bool{}
	for _, u := range units {
		for _, name := range u.Files {
			files[name] = true
		}
	}
	return files
}

func programOf(p sandbox.Process) string { return path.Base(p.Program) }
