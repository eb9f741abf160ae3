package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"surety/internal/render"
)

// progress keeps one live line on a terminal. Anywhere else it says nothing,
// since an agent would only have to read past it.
type progress struct {
	tty *os.File

	mu    sync.Mutex
	doing string
	since time.Time
	timer *time.Timer
}

func isTerminal[S any](stream S) bool {
	f, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

func newProgress(w io.Writer) *progress {
	if f, ok := w.(*os.File); ok && isTerminal(f) {
		return &progress{tty: f, since: time.Now()}
	}
	return &progress{}
}

// say may be called from any goroutine.
func (p *progress) say(doing string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tty != nil {
		p.doing = doing
		p.draw()
	}
}

func (p *progress) draw() {
	if p.timer != nil {
		p.timer.Stop()
	}
	if p.doing == "" {
		return
	}
	width, _, _ := term.GetSize(int(p.tty.Fd())) // With no size, the least below is used.
	fmt.Fprintf(p.tty, "\r\x1b[K%s", render.Brief(fmt.Sprintf("%s %s", time.Since(p.since).Round(time.Second), p.doing), max(width-1, 30)))
	p.timer = time.AfterFunc(time.Second, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.draw()
	})
}

func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.doing != "" {
		p.doing = ""
		fmt.Fprint(p.tty, "\r\x1b[K")
	}
}
