package board

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"muster/fault"
	"muster/internal/board/task"
)

// Add adds tasks, as by [Tx.Add], all or none.
func (b *Board) Add(tasks ...task.Task) ([]task.Task, error) {
	return batched(b, func(tx *Tx) (added []task.Task, err error) {
		for _, t := range tasks {
			if t, err = tx.Add(t); err != nil {
				return nil, err
			}
			added = append(added, t)
		}
		return added, nil
	})
}

// Update changes one task, as by [Tx.Update] in a [Board.Batch].
func (b *Board) Update(id string, change func(*task.Task) error) (task.Task, error) {
	return batched(b, func(tx *Tx) (task.Task, error) { return tx.Update(id, change) })
}

// Remove deletes tasks that no remaining task comes after. Their ids are not used again.
func (b *Board) Remove(ids ...string) error {
	return b.Batch(func(tx *Tx) error { return tx.Remove(ids...) })
}

// ArchiveEpic archives an epic, named by id or title, that has no open tasks; or brings one back.
func (b *Board) ArchiveEpic(name string, archived bool) (task.Epic, error) {
	return batched(b, func(tx *Tx) (task.Epic, error) {
		e, err := findEpic(epicsIn(tx.view()), name)
		if err != nil {
			return e, err
		}
		if open := e.Tasks - e.Done; archived && open > 0 {
			return e, fault.New(InUse, "epic %s has open tasks (%d)", e.ID, open).WithHint("finish or cancel them; `muster epic show %s` lists them", e.ID)
		}
		return e, tx.UpdateEpic(e.ID, func(stored *task.Epic) { stored.Archived, e.Archived = archived, archived })
	})
}

func batched[T any](b *Board, do func(*Tx) (T, error)) (T, error) {
	var result, zero T
	err := b.Batch(func(tx *Tx) (err error) {
		result, err = do(tx)
		return err
	})
	if err != nil {
		return zero, err
	}
	return result, nil
}

// Batch makes several changes as one: they are validated together, become
// visible together and share a commit. If do fails, nothing changes.
//
// do runs again if a person saves one of its files meanwhile, so it should have
// no other effect. It may read the Board, but must write only through tx.
func (b *Board) Batch(do func(tx *Tx) error) error { return b.transact(do, true) }

// Try runs and validates a batch, and writes nothing.
func (b *Board) Try(do func(tx *Tx) error) error { return b.transact(do, false) }

func (b *Board) transact(do func(*Tx) error, keep bool) error {
	b.writing.Lock()
	defer b.writing.Unlock()
	if b.closed {
		return fault.New(Closed, "the board is closed").WithHint("run the command again").Temporary()
	}
	// The branch may have been fetched since Open, or the checkout deleted.
	if err := b.attach(b.ctx, false); err != nil {
		return err
	}
	const attempts = 5
	for attempt := 1; ; attempt++ {
		tx := b.newTx()
		if err := do(tx); err != nil {
			return err
		}
		if err := tx.validate(); err != nil || !keep || len(tx.staged) == 0 {
			return err
		}
		if b.watcher == nil {
			if err := b.attach(b.ctx, true); err != nil {
				return err
			}
		}
		if err := tx.write(); !fault.Is(err, EditConflict) || attempt == attempts {
			return err
		}
	}
}

// write puts the staged files in place, unless one was edited since it was read.
func (tx *Tx) write() error {
	b := tx.board
	if err := tx.stageIndex(); err != nil {
		return err
	}
	// The index goes first, so that no crash leaves an id unrecorded.
	names := slices.Sorted(maps.Keys(tx.staged))
	if i := slices.Index(names, indexName); i > 0 {
		names[0], names[i] = names[i], names[0]
	}
	pending, err := b.prepare(names, tx.staged)
	defer func() {
		for _, temp := range pending {
			_ = os.Remove(temp) // Only litter if it stays.
		}
	}()
	if err != nil {
		return b.writeFailed(err)
	}
	for _, name := range names {
		if b.refresh(name) != tx.seen[name] {
			return editConflict(name)
		}
	}

	written, dirs := map[string]*file{}, map[string]bool{}
	defer func() { b.publish(written) }()
	for _, name := range names {
		if tx.staged[name] == nil {
			err = os.Remove(b.checkout.path(name))
		} else {
			err = os.Rename(pending[name], b.checkout.path(name))
		}
		if err != nil {
			return b.writeFailed(err)
		}
		delete(pending, name)
		written[name], dirs[path.Dir(name)] = tx.staged[name], true
	}
	for dir := range dirs {
		if err := syncDir(b.checkout.path(dir)); err != nil {
			return b.writeFailed(err)
		}
	}
	return nil
}

// stageIndex records the highest id, which must outlive its task.
func (tx *Tx) stageIndex() error {
	if known := tx.board.files[indexName]; known != nil && known.lastID >= tx.lastID {
		return nil
	}
	old, recorded := tx.file(indexName), 0
	if old != nil {
		if old.err != nil {
			return tx.board.corrupt(indexName, old)
		}
		recorded = old.lastID
	}
	return tx.stage(indexName, indexContent(recorded), indexContent(max(recorded, tx.lastID)))
}

// prepare writes and syncs a temporary file for each name. Doing so in
// parallel lets the file system share journal commits.
func (b *Board) prepare(names []string, files map[string]*file) (map[string]string, error) {
	temps := make([]string, len(names))
	var group errgroup.Group
	group.SetLimit(32)
	for i, name := range names {
		if files[name] == nil {
			continue
		}
		group.Go(func() error {
			target := b.checkout.path(name)
			if err := makeDir(filepath.Dir(target)); err != nil {
				return err
			}
			temp, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)), renameio.WithPermissions(0o666))
			if err != nil {
				return err
			}
			temps[i] = temp.Name()
			_, err = temp.Write(files[name].raw)
			return errors.Join(err, temp.Sync(), temp.File.Close())
		})
	}
	err := group.Wait()
	pending := map[string]string{}
	for i, temp := range temps {
		if temp != "" {
			pending[names[i]] = temp
		}
	}
	return pending, err
}

// makeDir makes one directory, and refuses a link in its place: a cloned
// repository could point that anywhere.
func makeDir(dir string) error {
	if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := os.Lstat(dir)
	if err == nil && !info.IsDir() {
		return fault.New(WriteFailed, "%s is not a directory", dir).WithHint("move it out of the way")
	}
	return err
}

func syncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

func (b *Board) writeFailed(err error) error {
	if fault.Is(err, fault.DiskFull) {
		return fmt.Errorf("cannot write the board: %w", err)
	}
	return fault.New(WriteFailed, "cannot write the board: %w", err).WithHint("check the space and permissions at %s", b.Dir())
}

func editConflict(name string) error {
	return fault.New(EditConflict, "%s was edited by hand meanwhile", name).WithHint("run the command again").Temporary()
}

func sameBytes(a, b *file) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	return a.unreadable == b.unreadable && bytes.Equal(a.raw, b.raw)
}
