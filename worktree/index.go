package worktree

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// fileClockLag is more than the times of files run behind the clock.
const fileClockLag = 50 * time.Millisecond

// indexCopy is a private copy of a checkout's index, in which files can be staged without
// the owner of the checkout ever meeting a lock.
type indexCopy struct {
	git Git // works on the copy

	repo   *Repo
	temp   *os.Root
	kept   string      // where keep stores it, under the common git directory
	copied fs.FileInfo // nil if the checkout has no index
	began  time.Time
}

// copyIndex starts from the copy that was last kept, if the index has not changed since.
func (r *Repo) copyIndex(dir string) (*indexCopy, error) {
	at, err := locate(dir)
	if err != nil {
		return nil, err
	}
	temp, err := os.MkdirTemp("", "muster-index-")
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(temp)
	if err != nil {
		return nil, errors.Join(err, os.Remove(temp))
	}
	i := &indexCopy{repo: r, temp: root, began: time.Now().Add(-fileClockLag)}
	i.git = r.Git().In(at.top).WithoutHooks().WithConfig("core.splitIndex=false").WithVars("GIT_INDEX_FILE=" + i.file())
	if err := i.fill(at); err != nil && !errors.Is(err, fs.ErrNotExist) {
		i.discard()
		return nil, err
	}
	return i, nil
}

func (i *indexCopy) file() string { return filepath.Join(i.temp.Name(), "index") }

func (i *indexCopy) fill(at location) error {
	if err := copyFile(filepath.Join(at.gitDir, "index"), i.temp, "index"); err != nil {
		return err
	}
	version, err := fingerprint(i.file())
	if err != nil {
		return err
	}
	i.kept = filepath.Join(keptIndexes(at.top), version)
	if copyFile(filepath.Join(i.repo.CommonDir, i.kept), i.temp, "kept") == nil {
		if err := i.temp.Rename("kept", "index"); err != nil {
			return err
		}
	}
	i.copied, err = i.temp.Stat("index")
	return err
}

func fingerprint(file string) (string, error) {
	in, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return "", err
	}
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, in)
	return fmt.Sprintf("%x-%x-%x", info.ModTime().UnixNano(), info.Size(), sum.Sum32()), err
}

// keep saves the copy for next time, if git has refreshed it. Nothing may have been staged in it.
//
// git does not trust the times of files that were written in the same second as the index,
// which after a checkout is thousands, and reads them all until the index is written again.
// A failure here costs only that time.
func (i *indexCopy) keep() {
	if now, err := i.temp.Stat("index"); err != nil || i.copied == nil || os.SameFile(now, i.copied) {
		return
	}
	// Dated before git looked, it cannot vouch for a file that was edited while git was at work.
	if i.temp.Chtimes("index", i.began, i.began) != nil {
		return
	}
	common, err := os.OpenRoot(i.repo.CommonDir)
	if err != nil {
		return
	}
	defer common.Close()
	dir, draft := filepath.Dir(i.kept), i.kept+"."+rand.Text()
	if common.RemoveAll(dir) == nil && common.MkdirAll(dir, 0o700) == nil && copyFile(i.file(), common, draft) == nil {
		_ = common.Rename(draft, i.kept)
	}
}

func (i *indexCopy) discard() {
	_ = errors.Join(i.temp.Close(), os.RemoveAll(i.temp.Name())) // It holds nothing of value.
}

// keptIndexes is outside the worktree's own git directory, whose removal a new file would upset.
func keptIndexes(top string) string { return filepath.Join("muster", "indexes", keyOf(top)) }

// forgetIndex deletes the copy that was kept for a checkout.
func (r *Repo) forgetIndex(top string) {
	_ = os.RemoveAll(filepath.Join(r.CommonDir, keptIndexes(resolveExisting(top)))) // It only takes up room.
}
