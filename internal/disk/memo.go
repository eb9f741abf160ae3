package disk

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// Memo returns what compute gives, or what it gave an earlier process for the
// same key, which has to name all that compute depends on. The folder dir holds
// at most 256 results: one whose key falls in the same slot replaces another.
// A result that is damaged, or was computed by another build, is a miss.
func Memo[T any](dir string, key []string, compute func() (T, error)) (T, error) {
	build, err := thisBuild()
	if err != nil {
		return compute()
	}
	id := sha256.Sum256(fmt.Appendf(nil, "%q %q", build, key))
	path := filepath.Join(dir, fmt.Sprintf("%02x", id[0]))
	seal := func(value []byte) string { return fmt.Sprintf("%x", sha256.Sum256(append(id[:], value...))) }

	var stored struct {
		Seal  string
		Value json.RawMessage
	}
	var known T
	if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &stored) == nil &&
		stored.Seal == seal(stored.Value) && json.Unmarshal(stored.Value, &known) == nil {
		return known, nil
	}
	result, err := compute()
	if err != nil {
		return result, err
	}
	if value, err := json.Marshal(result); err == nil {
		_ = WriteCache(path, fmt.Appendf(nil, `{"Seal":%q,"Value":%s}`, seal(value), value)) // Without it, the next call only takes longer.
	}
	return result, nil
}

// thisBuild tells this program from one that may compute otherwise.
var thisBuild = sync.OnceValues(func() (string, error) {
	path := "/proc/self/exe" // Unlike the program's path, it is not replaced by an upgrade.
	info, err := os.Stat(path)
	if err != nil {
		if path, err = os.Executable(); err != nil {
			return "", err
		}
		if info, err = os.Stat(path); err != nil {
			return "", err
		}
	}
	return Stamp(info), nil
})
