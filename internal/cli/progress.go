package cli

import (
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"headwater/internal/server"
)

// quietTime passes before a bar appears, so that short work shows none.
const quietTime = 500 * time.Millisecond

// progress shows one bar at a time on a terminal, and nothing elsewhere.
type progress struct {
	terminal io.Writer
	began    time.Time

	mu    sync.Mutex
	bar   *progressbar.ProgressBar
	stage string
	total int
	moved int
}

func (a *app) newProgress() *progress {
	if !isTerminal(a.Err) {
		return &progress{}
	}
	return &progress{terminal: a.Err, began: time.Now()}
}

// show sets the bar to a stage of the work. A total of 0 is unknown.
func (p *progress) show(stage string, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.draw(stage, done, total, stage == server.ReadingStage)
}

func (p *progress) draw(stage string, done, total int, inBytes bool) {
	if p.terminal == nil || time.Since(p.began) < quietTime {
		return
	}
	if total == 0 {
		total = -1
	}
	// Drawing is not worth failing for.
	if p.bar == nil || stage != p.stage || total != p.total {
		p.erase()
		p.stage, p.total = stage, total
		p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(p.terminal), progressbar.OptionSetDescription(clean(stage)),
			progressbar.OptionShowCount(), progressbar.OptionShowBytes(inBytes), progressbar.OptionSetWidth(24),
			progressbar.OptionThrottle(80*time.Millisecond), progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetElapsedTime(false), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	_ = p.bar.Set(done)
}

func (p *progress) erase() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}

// end takes the bar off the screen for good.
func (p *progress) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.terminal = nil
}

// counting shows how many bytes pass through to w.
func (p *progress) counting(stage string, w io.Writer) io.Writer {
	return writerFunc(func(data []byte) (int, error) {
		p.mu.Lock()
		p.moved += len(data)
		p.draw(stage, p.moved, 0, true)
		p.mu.Unlock()
		return w.Write(data)
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

// writeLong is write for long output, with a bar unless the output itself is on the screen.
func (a *app) writeLong(o *output, stage string, fill func(io.Writer) error) error {
	if o.toStdout() && isTerminal(a.Out) {
		return a.write(o, fill)
	}
	bar := a.newProgress()
	defer bar.end()
	return a.write(o, func(w io.Writer) error { return fill(bar.counting(stage, w)) })
}
