//go:build linux

package main

import (
	"fmt"
	"os"
	"strconv"
	"time"
)

func (b *bench) surety(repo string, args ...string) command {
	return command{repo: repo, args: append([]string{b.bin("surety")}, args...)}
}

func (b *bench) hook(repo, name, members string) command {
	c := b.surety(repo, "hook", "claude")
	c.stdin = fmt.Sprintf(`{"session_id":"bench","hook_event_name":%q,"cwd":%q%s}`, name, b.bin(repo), members)
	return c.printing(`^$`)
}

// repository commits so many small files, with a check that names one passing test.
func (b *bench) repository(name string, files int) {
	for i := range files {
		b.write(fmt.Sprintf("%s/src/p%d/q%d/f%d.txt", name, i/1000, i/25, i), strconv.Itoa(i)+"\n")
	}
	b.write(name+"/test.sh", "echo 1..1; echo ok 1 - adds\n")
	b.write(name+"/.surety/config.yaml", "checks:\n  test: {run: sh test.sh, report: tap, tests: [test.sh, \"**/*_test.txt\"], ignore: [docs, \"**/*.md\"]}\n")
	time.Sleep(time.Second) // Git reads a file again for as long as it is no older than the index.
	b.run(command{repo: name, args: []string{"sh", "-c", "git init -q && git add -A && git commit -qm first && git gc -q"}})
	b.run(b.surety(name, "init", "--no-hooks"))
}

func (b *bench) largeTree(files int) {
	const repo = "large"
	b.repository(repo, files)
	edits := 0
	edit := func() {
		edits++
		b.write(fmt.Sprintf("%s/src/p0/q0/f%d.txt", repo, edits%5), fmt.Sprintln("edit", edits))
	}
	for range 5 { // A work tree with some edits in it is the usual one.
		edit()
	}
	verify, stop := b.surety(repo, "verify"), b.hook(repo, "Stop", "")
	b.run(verify)
	prompt := func() { b.run(b.hook(repo, "UserPromptSubmit", "")) }
	compare := func(what, target string, before func(), c command) {
		m := b.medians(before, command{repo: repo, args: []string{"git", "status"}}, c)
		b.row(fmt.Sprintf("%s, %d files", what, files), m[1].wall, m[0].wall, "`git status`", target)
	}
	compare("Stop with nothing changed", "2", prompt, stop)
	compare("`verify` with all evidence reusable", "5", nil, verify.printing(`1 passed; reused`))
	compare("Stop with nothing changed, on a tree that was never verified", "2", func() { edit(); prompt() }, stop)
	compare("`verify` after an edit, with a check that takes no time", "", edit, verify.printing(`1 passed; \d`))
}

func (b *bench) longLedger(events int) {
	self, err := os.Executable()
	if err != nil {
		b.err = err
	}
	for repo, n := range map[string]int{"short": events / 10, "long": events} {
		b.repository(repo, 100)
		// A process of its own, since a child's peak memory starts from its parent's.
		// By another path it is another writer, as most are in a team's ledger.
		b.run(command{repo: repo, args: []string{self, "-fill", ".git/surety", "-events", strconv.Itoa(n)}})
		b.run(b.surety(repo, "verify"))
	}
	call := `,"tool_name":"Bash","tool_input":{"command":"go test ./..."},"tool_response":{}`
	m := b.medians(nil, command{repo: "long", args: []string{b.bin("empty")}}, b.hook("large", "PostToolUse", call), b.hook("long", "PostToolUse", call), b.hook("long", "PreToolUse", call))
	b.row("Hook on a tool call, CPU", m[1].cpu, m[0].cpu, "an empty Go binary", "4")
	b.row(fmt.Sprintf("The same at %d events", events), m[2].cpu, m[0].cpu, "an empty Go binary", "4")
	b.row("Hook before that call, with its guards", m[3].cpu, m[0].cpu, "an empty Go binary", "4")
	b.run(b.surety("long", "log", "--trace", "-n", "1").printing("go test"))
	for _, c := range []struct {
		name string
		args []string
	}{
		{"status", []string{"status"}},
		{"task show", []string{"task", "show", taskID(0)}},
		{"log -n 50", []string{"log", "-n", "50"}},
	} {
		m := b.medians(nil, b.surety("short", c.args...), b.surety("long", c.args...))
		what := fmt.Sprintf("`%s` at %d events (%d MB at its peak)", c.name, events, m[1].peakKB*1024/1e6)
		b.row(what, m[1].wall, m[0].wall, fmt.Sprintf("at %d", events/10), "flat, 50 ms, 50 MB")
	}
}
