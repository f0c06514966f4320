// Package board stores tasks, epics and documents, one Markdown file each, on
// the orphan branch muster-board, checked out at .muster/board.
//
// One process writes a board, and people edit its files. Reads come from memory,
// which follows the files by notification. A write returns once its files are
// on disk, and is based on what they held just then. Commits follow shortly
// after, off the caller's path; what a crash left uncommitted is committed at
// the next Open. Nothing is created before the first write.
package board

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/fsnotify/fsnotify"

	"muster/fault"
	"muster/worktree"
)

// Codes of this package's errors. See also those of package task.
const (
	Corrupt      fault.Code = "board_corrupt"
	EditConflict fault.Code = "board_edited"
	InUse        fault.Code = "task_in_use"
	Closed       fault.Code = "board_closed"
	WriteFailed  fault.Code = "board_write_failed"
)

// Options are a board's callbacks. Each runs on a goroutine of the board's own,
// with no lock held, and must not call Close.
type Options struct {
	// OnChange follows every change, made here or by hand. A burst may be one call.
	OnChange func()
	// OnError gets failures of background commits and restores, which are tried
	// again at the next change.
	OnError func(error)
}

// Board is an open board. It is safe for concurrent use.
type Board struct {
	checkout checkout
	home     *os.File // the git directory, held so that no other can pass for it
	options  Options
	ctx      context.Context // of background work; ends at Close
	cancel   context.CancelFunc
	workers  sync.WaitGroup

	changed, uncommitted chan struct{}

	// committing is taken before writing, and writing before mu.
	committing sync.Mutex
	committed  tree

	writing sync.Mutex
	watcher *fsnotify.Watcher // nil until there is a checkout
	deleted []deletion
	closed  bool

	// These change only under both writing and mu, so either lock suffices to read them.
	mu      sync.Mutex
	files   map[string]*file
	broken  map[string]bool
	lastID  int
	foreign bool

	sorted []string // names of the task files in order, or nil; under mu
}

// Open reads the repository's board, checking it out first if only its branch
// is there. A corrupt file does not fail Open: the reads report it.
func Open(ctx context.Context, repo *worktree.Repo, options Options) (*Board, error) {
	home, err := os.Open(repo.CommonDir)
	if err != nil {
		return nil, err
	}
	b := &Board{
		checkout: newCheckout(repo), home: home, options: options,
		files: map[string]*file{}, broken: map[string]bool{},
		changed: make(chan struct{}, 1), uncommitted: make(chan struct{}, 1),
	}
	b.ctx, b.cancel = context.WithCancel(context.WithoutCancel(ctx))
	b.writing.Lock()
	err = b.attach(ctx, false)
	b.writing.Unlock()
	if err != nil {
		b.stop()
		return nil, err
	}
	select {
	case <-b.changed: // Loading is not a change.
	default:
	}
	b.workers.Go(b.notifyLoop)
	b.workers.Go(b.commitLoop)
	return b, nil
}

// Close commits what is pending and stops the board. Later writes fail.
func (b *Board) Close() error {
	b.writing.Lock()
	again := b.closed
	b.closed = true
	b.writing.Unlock()
	if again {
		return nil
	}
	defer b.stop()
	return b.Flush(b.ctx)
}

func (b *Board) stop() {
	b.cancel()
	b.workers.Wait()
	b.home.Close()
}

// orphaned reports whether the repository was moved or deleted. Whatever is at
// its path now, such as a fresh clone, is not this board's to write in.
func (b *Board) orphaned() bool {
	held, err := b.home.Stat()
	there, thereErr := os.Stat(b.home.Name())
	return err != nil || thereErr != nil || !os.SameFile(held, there)
}

// Dir is where the board is, or will be, checked out.
func (b *Board) Dir() string { return b.checkout.dir }

// Root is the repository's main worktree.
func (b *Board) Root() string { return b.checkout.repo.Root }

// Path is the file of a task, for a person to edit.
func (b *Board) Path(id string) string { return filepath.Join(b.Dir(), taskName(id)) }

// Foreign reports whether the board came from elsewhere, as in a clone. The
// commands in such a board need `muster trust`.
func (b *Board) Foreign() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.foreign
}

// SkipIDs numbers new tasks after those with the given ids, which the board may no longer know of.
func (b *Board) SkipIDs(ids []string) {
	b.writing.Lock()
	defer b.writing.Unlock()
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, id := range ids {
		b.lastID = max(b.lastID, serial(id))
	}
}

// publish makes files visible to readers, all at once. A nil file is a deleted one.
func (b *Board) publish(files map[string]*file) {
	if len(files) == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for name, f := range files {
		if old := b.files[name]; old == nil || f == nil || old.err != nil || f.err != nil {
			b.sorted = nil
		}
		delete(b.broken, name)
		if f == nil {
			delete(b.files, name)
			continue
		}
		b.files[name] = f
		if f.err != nil && isRecord(name) {
			b.broken[name] = true
		}
		if b.lastID = max(b.lastID, f.lastID); path.Dir(name) == tasksDir {
			b.lastID = max(b.lastID, serial(idOf(name)))
		}
	}
	signal(b.changed)
	signal(b.uncommitted)
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (b *Board) notifyLoop() {
	for {
		select {
		case <-b.ctx.Done():
			return
		case <-b.changed:
			if b.options.OnChange != nil {
				b.options.OnChange()
			}
		}
	}
}

func (b *Board) report(err error) {
	if err != nil && b.options.OnError != nil && b.ctx.Err() == nil {
		b.options.OnError(err)
	}
}
