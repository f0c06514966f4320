package server

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

// settleTime lets whatever is deleting a folder finish with it.
const settleTime = 100 * time.Millisecond

// keepVigil has the server inspect its surroundings whenever its pid file, its
// socket or its repository is touched. Without it, that waits for the next call.
func (s *server) keepVigil(ctx context.Context) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		slog.Warn("cannot watch the socket and the repository", "error", err)
		return
	}
	defer watcher.Close()
	watched := []string{s.project.PIDFile(), s.runtime, s.bin()}
	if s.repo != nil {
		watched = append(watched, s.repo.Root)
	}
	for settled := time.After(0); ; {
		select {
		case <-ctx.Done():
			return
		case err := <-watcher.Errors:
			slog.Warn("a change to the socket or the repository may have been missed", "error", err)
		case event := <-watcher.Events:
			if inCheckout := s.repo != nil && filepath.Dir(event.Name) == s.repo.Root; inCheckout && event.Name != s.repo.CommonDir {
				continue
			}
		case <-settled:
			settled = nil
			// A folder that was removed has lost its watch, and must be back before it gets another.
			if s.inspect(ctx) {
				for _, path := range watched {
					_ = watcher.Add(path) // the next call notices what this would have
				}
				s.inspect(ctx)
			}
			continue
		}
		if settled == nil {
			settled = time.After(settleTime)
		}
	}
}

// inspect returns true once the server's loop has looked around, and false if the server has left.
func (s *server) inspect(ctx context.Context) bool {
	staying := make(chan struct{})
	select {
	case s.inspections <- staying:
	case <-ctx.Done():
	}
	select {
	case <-staying:
		return true
	case <-ctx.Done():
		return false
	}
}

// displacement is the way to leave a project that is no longer in its place.
func (s *server) displacement() departure {
	now, err := s.tenancy.Whereabouts()
	if err != nil {
		slog.Warn("stopping; the worktrees stay as they are", "worktrees", s.project.Data(), "cause", err)
		return departure{}
	}
	slog.Info("the repository has moved", "to", now.GitDir)
	return departure{successor: s.binary}
}

// mend puts back what a temp cleaner has taken from the runtime folder.
func (s *server) mend(door *door) {
	_, err := os.Lstat(s.socket())
	if err != nil {
		slog.Warn("the socket was removed; making it again")
		if err = s.project.MakeRuntimeAt(s.runtime); err == nil {
			err = door.open()
		}
	}
	if _, missing := os.Lstat(filepath.Join(s.bin(), "muster")); err == nil && missing != nil {
		err = s.linkBinary()
	}
	if err != nil {
		slog.Error("cannot mend the runtime folder", "error", err)
	}
}
