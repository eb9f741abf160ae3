package disk

import (
	"fmt"
	"io/fs"
)

// Stamp differs whenever the file that info describes has been written or
// replaced, even with its size and modification time put back where the
// system keeps a change time.
func Stamp(info fs.FileInfo) string {
	return fmt.Sprint(info.Size(), uint32(info.Mode()), info.ModTime().UnixNano(), changeTime(info))
}
