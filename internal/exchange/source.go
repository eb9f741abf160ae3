package exchange

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"surety/internal/event"
	"surety/internal/fail"
)

// maxBytes bounds a file, both as it is and unpacked.
const maxBytes = 64 << 20

var errTooLarge = fmt.Errorf("it holds more than the limit of %d MiB; split it between lines and import each part", maxBytes>>20)

// ReadGzkit returns the records of the gzkit ledger at path: a file, packed with
// gzip or not, a project's folder, or "-" for stdin. One bad line refuses them all.
func ReadGzkit(path string, stdin io.Reader) ([]event.Imported, error) {
	name, in := "stdin", stdin
	if path != "-" {
		f, err := openLedger(path)
		if err != nil {
			return nil, fail.Usagef("%w; give a gzkit project's folder, or its ledger.jsonl", err)
		}
		defer func() { _ = f.Close() }() // It was only read.
		name, in = f.Name(), f
	}
	data, err := readAll(in)
	if err == nil && bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		data, err = unpack(data)
	}
	if err != nil {
		return nil, fail.Usagef("%s: %w", name, err)
	}
	return parseGzkit(name, data)
}

func openLedger(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		if filepath.Base(path) != ".gzkit" {
			path = filepath.Join(path, ".gzkit")
		}
		path = filepath.Join(path, "ledger.jsonl")
	}
	return os.Open(path)
}

func readAll(in io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(in, maxBytes+1))
	if len(data) > maxBytes {
		return nil, errTooLarge
	}
	return data, err
}

func unpack(packed []byte) (data []byte, err error) {
	in, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		data, err = readAll(in)
	}
	if err != nil && !errors.Is(err, errTooLarge) {
		return nil, fmt.Errorf("its gzip data is damaged or cut short (%w); copy it again", err)
	}
	return data, err
}
