package fleet

import (
	"sync/atomic"

	"github.com/fsnotify/fsnotify"
)

// watcher says when the policy should be read again. Where files cannot be
// watched, that happens at the next request or reclaim.
type watcher struct {
	stale   atomic.Bool
	changed chan struct{}
	notify  *fsnotify.Watcher
}

func newWatcher() *watcher {
	w := &watcher{changed: make(chan struct{}, 1)}
	w.stale.Store(true)
	return w
}

func (w *watcher) watch(dirs []string) {
	if w.notify == nil {
		notify, err := fsnotify.NewWatcher()
		if err != nil {
			return
		}
		w.notify = notify
		go w.relay(notify)
	}
	for _, dir := range dirs {
		_ = w.notify.Add(dir) // one that does not exist is tried again at the next reload
	}
}

func (w *watcher) relay(notify *fsnotify.Watcher) {
	for open := true; open; {
		select {
		case _, open = <-notify.Events:
		case _, open = <-notify.Errors:
		}
		w.stale.Store(true)
		select {
		case w.changed <- struct{}{}:
		default:
		}
	}
}

func (w *watcher) close() {
	if w.notify != nil {
		_ = w.notify.Close()
		w.notify = nil
	}
}
