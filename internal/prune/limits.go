package prune

import (
	"context"
	"encoding"
	"fmt"
	"math"
	"strconv"
	"strings"

	"surety/internal/fail"
	"surety/internal/git"
	"surety/internal/policy"
)

// Limits say what is kept: nothing older than Age, and at most Size of blobs.
type Limits struct {
	Age  policy.Duration
	Size Size
}

// Unset is the Size of Limits that leave it to the settings, as an Age of zero does.
const Unset Size = -1

// Configured fills in what given leaves unset from the person's git config, or
// else with 30 days and 1 GiB.
func Configured(ctx context.Context, repo *git.Repo, given Limits) (_ Limits, err error) {
	read := func(key string, into encoding.TextUnmarshaler) error {
		text, err := repo.Config(ctx, key)
		if text == "" {
			return err
		} else if err := into.UnmarshalText([]byte(text)); err != nil {
			return fail.Usagef("git config %s: %w", key, err)
		}
		return nil
	}
	if given.Age == 0 {
		given.Age = policy.Duration(30 * day)
		err = read("surety.keepAge", &given.Age)
	}
	if given.Size == Unset && err == nil {
		given.Size = 1 << 30
		err = read("surety.keepSize", &given.Size)
	}
	return given, err
}

// A Size is a number of bytes.
type Size int64

// UnmarshalText reads a size as git does: a whole number, and k, m or g for a power of 1024.
func (s *Size) UnmarshalText(text []byte) error {
	digits, shift := strings.ToLower(strings.TrimSpace(string(text))), 0
	if i := strings.IndexAny(digits, "kmg"); i > 0 && i == len(digits)-1 {
		digits, shift = digits[:i], 10*(1+strings.Index("kmg", digits[i:]))
	}
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || n < 0 || n > math.MaxInt64>>shift {
		return fmt.Errorf("%q is not a size; write it like 4096, 64k, 500m or 2g", text)
	}
	*s = Size(n << shift)
	return nil
}

// String rounds the size for people.
func (s Size) String() string {
	for i, unit := range []string{"GiB", "MiB", "KiB"} {
		if one := Size(1) << (30 - 10*i); s >= one {
			return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(s)/float64(one)), ".0") + " " + unit
		}
	}
	return fmt.Sprintf("%d B", int64(s))
}
