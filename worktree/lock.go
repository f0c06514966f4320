package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"muster/fault"
)

// lockRetry paces a waiter, because a blocking flock cannot be cancelled.
const lockRetry = 5 * time.Millisecond

// exclusively runs do under a named lock that holds across processes.
//
// Commands of the Repo that do is given inherit the lock. So if this process is killed,
// its successor waits for the git that it left running, and does not race it.
func (r *Repo) exclusively(ctx context.Context, name string, do func(holder *Repo) error) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	dir := filepath.Join(r.CommonDir, "muster", "locks")
	if !exists(r.CommonDir) {
		return fault.New(NotARepository, "%s is gone", r.CommonDir).WithHint("if the repository was moved, run muster from its new place")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock, err := os.OpenFile(filepath.Join(dir, name), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := acquire(ctx, lock); err != nil {
		return err
	}
	holder := *r
	holder.held = lock
	err = do(&holder)
	// Closing alone would leave the lock with anything that a filter left running.
	return errors.Join(err, syscall.Flock(int(lock.Fd()), syscall.LOCK_UN))
}

func acquire(ctx context.Context, lock *os.File) error {
	for {
		if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		select {
		case <-time.After(lockRetry):
		case <-ctx.Done():
			return fault.New(fault.From(ctx.Err()).Code, "waiting for the lock %s: %w", lock.Name(), ctx.Err()).
				WithHint("another muster, or a git command that one started, is still at work").Temporary()
		}
	}
}
