package detect

import (
	"io/fs"
	"maps"
	"slices"
)

// A Member is a package of a Node workspace.
type Member struct {
	Dir, Name string
	// Dependencies names those of every kind.
	Dependencies []string
}

// Workspace returns the members of the workspace whose top is dir, or of the one
// that dir is a member of. files lists those of fsys.
func Workspace(fsys fs.FS, files []string, dir string) []Member {
	s := newScan(Input{FS: fsys, Files: files})
	for top := dir; ; top = parent(top) {
		if root := s.readPackage(top); root != nil {
			dirs := (&nodeProject{scan: s, root: root}).memberDirs()
			if top == dir && len(dirs) > 0 || slices.Contains(dirs, dir) {
				return s.members(dirs)
			}
		}
		if top == "" {
			return nil
		}
	}
}

func (s *scan) members(dirs []string) []Member {
	members := make([]Member, len(dirs))
	for i, dir := range dirs {
		members[i].Dir = dir
		if p := s.readPackage(dir); p != nil {
			members[i].Name, members[i].Dependencies = p.Name, slices.AppendSeq(slices.Sorted(maps.Keys(p.Dependencies)), maps.Keys(p.PeerDependencies))
		}
	}
	return members
}
