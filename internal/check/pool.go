package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"surety/internal/disk"
	"surety/internal/event"
	"surety/internal/git"
	"surety/internal/policy"
)

// maxSlots bounds the verifications of one clone that can run at once.
const maxSlots = 64

// PoolDir is the folder of a clone's pooled checkouts. Deleting it while
// nothing runs costs only time.
func PoolDir(l git.Location) string {
	return filepath.Join(cacheDir(l), "checkouts", string(event.SumOf(l.CommonDir)[:16]))
}

// ClearPool deletes the checkouts of a clone that are not in use.
func ClearPool(l git.Location) error {
	locks, err := filepath.Glob(filepath.Join(PoolDir(l), "*.lock"))
	for _, lock := range locks {
		release, lockErr := disk.TryLock(lock)
		if err = errors.Join(err, lockErr); release != nil {
			err = errors.Join(err, (&slot{home: strings.TrimSuffix(lock, ".lock")}).wipe())
			release()
		}
	}
	return err
}

// A slot is one pooled checkout, held by an OS lock. Its path never changes,
// since compilers key their caches by it.
type slot struct {
	home    string
	dir     string
	release func()
}

func takeSlot(l git.Location) (*slot, error) {
	pool := PoolDir(l)
	if err := os.MkdirAll(pool, 0o700); err != nil { // Checkouts hold carried secrets.
		return nil, err
	}
	// Some projects take their name from their folder's.
	name := filepath.Base(l.Root)
	if filepath.Base(l.CommonDir) == ".git" {
		name = filepath.Base(filepath.Dir(l.CommonDir))
	}
	for i := range maxSlots {
		home := filepath.Join(pool, strconv.Itoa(i))
		if release, err := disk.TryLock(home + ".lock"); err != nil {
			return nil, err
		} else if release != nil {
			return &slot{home, filepath.Join(home, name), release}, nil
		}
	}
	return nil, fmt.Errorf("%d verifications of this repository are running already", maxSlots)
}

func (s *slot) index() string { return filepath.Join(s.home, ".index") }

func (s *slot) isEmpty() bool {
	_, err := os.Stat(s.index())
	return err != nil
}

func (s *slot) wipe() error {
	// The notes go first: an interrupted wipe must not look like a warm checkout.
	return errors.Join(os.RemoveAll(s.stampsPath()), os.RemoveAll(s.index()), disk.RemoveAll(s.home))
}

// A stamp notes a setup step that has succeeded in a slot.
type stamp struct {
	Inputs event.Digest
	Dir    string
	Keep   policy.Globs
	// Repeat is true if the step left more than Keep, which cleaning takes away.
	Repeat bool
}

// stamps maps the digest of each step to its stamp.
type stamps map[event.Digest]stamp

func (s *slot) stampsPath() string { return filepath.Join(s.home, ".setup.json") }

func (s *slot) stamps() stamps {
	var st stamps
	if data, err := os.ReadFile(s.stampsPath()); err != nil || json.Unmarshal(data, &st) != nil || st == nil {
		return stamps{}
	}
	return st
}

func (s *slot) saveStamps(st stamps) error {
	data, err := json.Marshal(st)
	if err != nil {
		return err
	}
	return disk.WriteCache(s.stampsPath(), data)
}

func (st stamps) keeps(name string) bool {
	for _, s := range st {
		if s.Keep.MatchIn(s.Dir, name) {
			return true
		}
	}
	return false
}
