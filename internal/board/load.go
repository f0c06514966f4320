package board

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"muster/fault"
	"muster/markdown"
	"muster/worktree"
)

// Everything in this file runs under the writing lock.

// attach makes sure that the checkout, if there is a board, is whole, loaded and watched.
func (b *Board) attach(ctx context.Context, create bool) error {
	if b.orphaned() {
		return fault.New(worktree.NotARepository, "the repository at %s was moved or deleted", b.Root()).WithHint("if it was moved, run muster from its new place")
	}
	if b.watcher != nil && b.checkout.intact() {
		return nil
	}
	if b.watcher != nil {
		if err := b.restore(ctx); err != nil {
			return b.writeFailed(err)
		}
	} else if found, err := b.checkout.ensure(ctx, create); !found || err != nil {
		return err
	}
	b.mu.Lock()
	b.foreign = !exists(b.checkout.madeHere)
	b.mu.Unlock()
	if err := b.startWatching(); err != nil {
		return err
	}
	return b.scan()
}

// deletion is a file that went from the disk. Deleting the whole checkout
// begins the same way, so it is remembered for a while.
type deletion struct {
	name string
	file *file
	at   time.Time
}

const deletionMemory = 5 * time.Second

// restore brings back a deleted checkout. Memory goes first, as it can be ahead of the branch.
func (b *Board) restore(ctx context.Context) error {
	if err := b.checkout.makeDirs(); err != nil {
		return err
	}
	files := map[string]*file{}
	for _, d := range b.deleted {
		if time.Since(d.at) < deletionMemory {
			files[d.name] = d.file
		}
	}
	maps.Copy(files, b.files)
	for name, f := range files {
		target := b.checkout.path(name)
		if f.unreadable || exists(target) {
			continue
		}
		if err := makeDir(filepath.Dir(target)); err != nil {
			return err
		}
		if err := renameio.WriteFile(target, f.raw, 0o666, renameio.WithTempDir(filepath.Dir(target))); err != nil {
			return err
		}
	}
	b.deleted = nil
	return b.checkout.link(ctx, false)
}

// scan watches every folder and rereads every file.
func (b *Board) scan() error {
	names := map[string]bool{}
	for name := range b.files {
		names[name] = true
	}
	for dirs := []string{"."}; len(dirs) > 0; dirs = dirs[1:] {
		dir := b.checkout.path(dirs[0])
		err := b.watcher.Add(dir)
		var entries []fs.DirEntry
		if err == nil {
			entries, err = os.ReadDir(dir)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return cannotWatch(err)
		}
		for _, entry := range entries {
			if name := path.Join(dirs[0], entry.Name()); isBoardFile(name) {
				names[name] = true
			} else if entry.IsDir() && dirs[0] == "." && !strings.HasPrefix(name, ".") {
				dirs = append(dirs, name)
			}
		}
	}
	b.reread(slices.Collect(maps.Keys(names)))
	return nil
}

// refresh returns a file as it is on disk now, or nil.
func (b *Board) refresh(name string) *file {
	if b.watcher != nil {
		b.reread([]string{name})
	}
	return b.files[name]
}

func (b *Board) reread(names []string) {
	files := make([]*file, len(names))
	readers := min(runtime.GOMAXPROCS(0), len(names))
	var group sync.WaitGroup
	readShare := func(first int) {
		for i := first; i < len(names); i += readers {
			files[i] = b.read(names[i])
		}
	}
	for first := 1; first < readers; first++ {
		group.Go(func() { readShare(first) })
	}
	readShare(0)
	group.Wait()

	now := time.Now()
	for len(b.deleted) > 0 && now.Sub(b.deleted[0].at) > deletionMemory {
		b.deleted = b.deleted[1:]
	}
	changed := map[string]*file{}
	for i, name := range names {
		if old := b.files[name]; files[i] != old {
			if changed[name] = files[i]; files[i] == nil {
				b.deleted = append(b.deleted, deletion{name, old, now})
			}
		}
	}
	b.publish(changed)
}

// read returns the file that is in memory if the disk holds the same.
func (b *Board) read(name string) *file {
	old := b.files[name]
	raw, err := readRegular(b.checkout.path(name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil && old != nil && old.unreadable:
		return old
	case err != nil:
		return &file{unreadable: true, byHand: true, err: markdown.Errorf(1, "%w", err)}
	case old != nil && !old.unreadable && bytes.Equal(raw, old.raw):
		return old
	}
	f := parseFile(name, raw)
	f.byHand = true
	return f
}

// readRegular follows no link, which could put any file of the user's into a commit or a briefing.
func readRegular(name string) ([]byte, error) {
	info, err := os.Lstat(name)
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		return nil, fs.ErrNotExist
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("this is not a regular file")
	case info.Size() > MaxFileSize:
		return nil, errors.New("the file is over the limit of 1 MiB")
	}
	return os.ReadFile(name)
}
