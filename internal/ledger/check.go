package ledger

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"surety/internal/disk"
	"surety/internal/event"
)

// A Witness is an event that is known to have been in the ledger.
type Witness struct {
	event.Head
	// How says how that is known, as in "this clone wrote".
	How string
}

// A Survey is what a reading of all the chains found.
type Survey struct {
	// Events counts those that are intact, each once.
	Events   int64        `json:"events"`
	Chains   []ChainState `json:"chains"`
	Problems []Problem    `json:"problems"`
}

// A ChainState says how many of a chain's first events are intact.
type ChainState struct {
	Name   string `json:"name"`
	Intact int64  `json:"intact"`
}

type surveyor struct {
	Survey
	// ids has the start of each id in each chain of a writer.
	ids     map[string][][]int64
	damaged map[string]bool
}

// Check reads every chain from its start, trusting nothing to the index, and
// looks for the events that it knows of and those of witnesses. It calls each,
// if it is set, for the events that it could read.
func (l *Ledger) Check(witnesses []Witness, each func(chain string, e event.Event)) (Survey, error) {
	// The notes are read first, since the chains may grow meanwhile.
	written, err := l.written()
	for _, h := range written {
		witnesses = append(witnesses, Witness{h, "this clone wrote"})
	}
	l.mu.Lock()
	l.listed = listing{}
	files, listErr := l.files()
	l.mu.Unlock()
	if err = errors.Join(err, listErr); err != nil {
		return Survey{}, err
	}
	s := surveyor{Survey{Chains: []ChainState{}, Problems: []Problem{}}, map[string][][]int64{}, map[string]bool{}}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		err := s.read(l.newChain(name), func(e event.Event) {
			for _, h := range e.Seen {
				witnesses = append(witnesses, Witness{h, fmt.Sprintf("event %d of %s saw", e.Seq, name)})
			}
			if each != nil {
				each(name, e)
			}
		})
		if err != nil {
			return Survey{}, err
		}
	}
	// The witness that knows of the most speaks for a chain.
	slices.SortStableFunc(witnesses, func(a, b Witness) int { return int(b.Seq - a.Seq) })
	for _, w := range witnesses {
		if p := s.miss(w); p != nil {
			p.Chain, p.File, p.Missing, s.damaged[w.Writer] = w.Writer, l.chainPath(w.Writer), w.Head, true
			s.Problems = append(s.Problems, *p)
		}
	}
	return s.Survey, nil
}

func (s *surveyor) read(c *chain, each func(event.Event)) error {
	var ids []int64
	writer := c.Head.Writer
	_, err := c.read(0, func(line Line, _ int64) error {
		if !s.holds(line.Head()) {
			s.Events++
			each(line.Event)
		}
		ids = append(ids, tieOf(line.ID))
		return nil
	})
	if damage, ok := errors.AsType[*Problem](err); ok {
		s.Problems, s.damaged[writer], err = append(s.Problems, *damage), true, nil
		s.Events, ids = s.Events-(int64(len(ids))-damage.Seq+1), ids[:damage.Seq-1]
	}
	s.ids[writer], s.Chains = append(s.ids[writer], ids), append(s.Chains, ChainState{c.name, int64(len(ids))})
	return err
}

func (s *surveyor) holds(h event.Head) bool {
	return slices.ContainsFunc(s.ids[h.Writer], func(ids []int64) bool { return int64(len(ids)) >= h.Seq && ids[h.Seq-1] == tieOf(h.ID) })
}

// miss says what has become of the witness's event, if that is news.
func (s *surveyor) miss(w Witness) *Problem {
	if w.Seq < 1 || !isName(w.Writer) || s.damaged[w.Writer] || s.holds(w.Head) {
		return nil
	}
	longest := int64(0)
	for _, ids := range s.ids[w.Writer] {
		longest = max(longest, int64(len(ids)))
	}
	if longest >= w.Seq {
		return problem(Altered, w.Seq, "%s %s there, so the chain was written anew from that event or an earlier one", w.How, event.Short(w.ID))
	}
	return problem(Cut, longest+1, "the chain ends before it, but %s its event %d (%s)", w.How, w.Seq, event.Short(w.ID))
}

// A Repair is a damaged chain that was cut back to what is intact.
type Repair struct {
	ChainState
	// Copy is the file as it was.
	Copy string `json:"copy"`
}

// Repair makes the ledger readable again. It keeps a copy of each damaged chain,
// and forgets the events that this clone wrote and no longer has.
func (l *Ledger) Repair() ([]Repair, error) {
	unlock, err := l.lockAsIs()
	if err != nil {
		return nil, err
	}
	defer unlock()
	survey, err := l.Check(nil, nil)
	repairs := []Repair{}
	for _, p := range survey.Problems {
		// With no note, this clone does not write to that chain again.
		if err = errors.Join(err, os.RemoveAll(l.notePath(WriterOf(p.Chain)))); err != nil {
			break
		}
		c := l.newChain(p.Chain)
		if _, readErr := c.read(0, nil); readErr != nil && !errors.Is(readErr, os.ErrNotExist) {
			r := Repair{ChainState{p.Chain, p.Seq - 1}, filepath.Join(l.asideDir(), p.Chain+"-damaged-"+randomHex(4))}
			err, repairs = c.cutBack(r), append(repairs, r)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.changed()
	return repairs, err
}

func (c *chain) cutBack(r Repair) error {
	whole, err := os.ReadFile(c.path)
	if err == nil {
		err = disk.WriteFile(r.Copy, whole, 0o644)
	}
	if err != nil {
		return err
	}
	size := c.Size
	if r.Intact < c.Head.Seq {
		size = c.HeadOffset
	}
	return disk.WriteFile(c.path, whole[:size], 0o644)
}
