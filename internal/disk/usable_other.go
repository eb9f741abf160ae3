//go:build !linux

package disk

import "os"

// Usable reports whether dir is this user's own, as only its owner can set its mode.
func Usable(dir string) bool { return os.Chmod(dir, 0o700) == nil }
