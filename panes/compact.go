package panes

import "time"

// A flood is over once fewer than calmRows have scrolled by in calmTime.
const (
	calmTime = time.Second
	calmRows = 2000
)

// compactSoon compresses the scrollback that a flood left loose, once the flood
// is over. It is called with mu held.
func (p *Pane) compactSoon() {
	if p.compacting || !p.screen.Loose() {
		return
	}
	p.compacting = true
	since := p.screen.Scrolled()
	time.AfterFunc(calmTime, func() {
		for p.compactStep(since) {
		}
	})
}

// compactStep holds mu for one block only, so that keys are echoed meanwhile.
func (p *Pane) compactStep(since int) (more bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.screen.Loose() && p.screen.Scrolled()-since < calmRows {
		return p.survive(p.screen.Compact)
	}
	p.compacting = false
	p.compactSoon()
	return false
}
