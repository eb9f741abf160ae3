package sandbox

import (
	"fmt"
	"strconv"
	"strings"
)

// A Watch asks which paths below Root a command's processes use.
type Watch struct {
	Root string
	// Skip names the folders, at any depth, whose content is of no interest.
	Skip []string
	// Known names programs whose own uses are of no interest, where the command's
	// shell starts them, directly or through one another.
	Known []string
}

// A Process is one program that a watched command started, with the threads and
// the forks of it that started no other. The first of a Result's stands for
// the processes that lost their parent before they were seen.
type Process struct {
	// Parent is the index of the process that started this one.
	Parent int
	// Program is the path that was executed, and Dir the absolute folder in which.
	Program, Dir string
	// Uses has the paths below the root that it named, whether they exist or
	// not. Of a path through a link it has both the link and where that leads.
	Uses map[string]Use
	// Blind is true if it may have used more than Uses shows.
	Blind bool
}

// A Use is what a process did with a path, beyond looking it up.
type Use struct {
	Opens   int
	Written bool
}

// formatProcesses writes fields as formatOrder does.
func formatProcesses(processes []*Process) (text []byte) {
	for _, p := range processes {
		text = fmt.Appendf(text, "p%d %t %s\x00d%s\x00", p.Parent, p.Blind, p.Program, p.Dir)
		for name, use := range p.Uses {
			text = fmt.Appendf(text, "u%d %t %s\x00", use.Opens, use.Written, name)
		}
	}
	return text
}

func parseProcesses(text string) (processes []Process) {
	for field := range strings.SplitSeq(strings.TrimSuffix(text, "\x00"), "\x00") {
		if field == "" {
			continue
		}
		number, rest, _ := strings.Cut(field[1:], " ")
		flag, name, _ := strings.Cut(rest, " ")
		n, _ := strconv.Atoi(number) // The supervisor wrote it.
		switch last := len(processes) - 1; field[0] {
		case 'p':
			processes = append(processes, Process{Parent: n, Blind: flag == "true", Program: name, Uses: map[string]Use{}})
		case 'd':
			processes[last].Dir = field[1:]
		case 'u':
			processes[last].Uses[name] = Use{n, flag == "true"}
		}
	}
	return processes
}
