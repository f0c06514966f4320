package board

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"muster/fault"
)

// An editor saves in several steps, so files are read once events pause; or
// after a while, if the board's own writes leave no pause.
const (
	settleTime    = 25 * time.Millisecond
	maxSettleTime = 500 * time.Millisecond
)

func cannotWatch(err error) error {
	return fault.New(WriteFailed, "cannot watch the board for edits: %w", err).
		WithHint("check its permissions, and the limits on open files and inotify watches")
}

// startWatching runs under the writing lock. scan adds the folders.
func (b *Board) startWatching() error {
	if b.watcher != nil {
		// A folder that was moved away would still be watched under its old name.
		for _, dir := range b.watcher.WatchList() {
			_ = b.watcher.Remove(dir) // Fails if it is gone already.
		}
		return nil
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return cannotWatch(err)
	}
	b.watcher = watcher
	b.workers.Go(func() {
		defer watcher.Close()
		b.watchLoop(watcher)
	})
	return nil
}

func (b *Board) watchLoop(watcher *fsnotify.Watcher) {
	var (
		names      = map[string]bool{}
		everything bool
		settled    <-chan time.Time
		deadline   time.Time
	)
	for {
		select {
		case <-b.ctx.Done():
			return
		case <-settled:
			b.report(b.absorb(slices.Collect(maps.Keys(names)), everything))
			names, everything, settled = map[string]bool{}, false, nil
			continue
		case err := <-watcher.Errors:
			if !errors.Is(err, fsnotify.ErrEventOverflow) {
				b.report(cannotWatch(err))
			}
			everything = true
		case event := <-watcher.Events:
			name, _ := filepath.Rel(b.Dir(), event.Name)
			switch {
			case isBoardFile(name):
				names[name] = true
			case name == "." || name == ".git" || filepath.Dir(name) == "." && filepath.Ext(name) == "":
				everything = true // A folder came or went.
			default:
				continue
			}
		}
		if settled == nil {
			deadline = time.Now().Add(maxSettleTime)
		}
		settled = time.After(min(settleTime, time.Until(deadline)))
	}
}

// absorb takes in hand edits.
func (b *Board) absorb(names []string, everything bool) error {
	b.writing.Lock()
	defer b.writing.Unlock()
	if b.closed || b.orphaned() {
		return nil
	}
	if err := b.attach(b.ctx, false); err != nil {
		return err
	}
	if everything {
		return b.scan()
	}
	b.reread(names)
	return nil
}
