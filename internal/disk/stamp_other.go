//go:build !linux && !darwin

package disk

import "io/fs"

func changeTime(fs.FileInfo) int64 { return 0 }
