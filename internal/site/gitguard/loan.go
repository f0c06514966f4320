package gitguard

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// loansFile lists a view's loans, so that another process can close it. It is there from when git may start until all is given back.
const loansFile = "muster-loans"

// loan is a file or folder of a view, and its true place. Both are relative to the view.
type loan struct {
	Copy string `json:"copy"`
	Home string `json:"home"`
	// Skip are the entries of a folder that are not part of it.
	Skip []string `json:"skip"`
	// Lent is the hash of each file at the start, by its path within the loan.
	Lent map[string]string `json:"lent"`
}

func hash(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func (v *view) lend(copyAt, home string, skip ...string) error {
	files, err := readFiles(home, skip)
	l := loan{Skip: skip, Lent: map[string]string{}}
	l.Copy, _ = filepath.Rel(v.dir, copyAt) // all three are absolute
	l.Home, _ = filepath.Rel(v.dir, home)
	for name, content := range files {
		l.Lent[name] = hash(content)
		err = errors.Join(err, write(filepath.Join(copyAt, name), content))
	}
	v.loans = append(v.loans, l)
	return err
}

func (v *view) writeLoans() error {
	text, _ := json.Marshal(v.loans) // plain data always encodes
	return os.WriteFile(v.in(loansFile), text, 0o666)
}

// hold locks a folder, and fails if another process has.
func hold(dir string) (*os.File, error) {
	held, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(held.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return nil, errors.Join(err, held.Close())
	}
	return held, nil
}

// Recover closes the views of a worktree's git folder whose git was killed. Until
// then, a rebase that was under way, and what it had stashed, would seem never to have been.
func Recover(gitDir string) (err error) {
	entries, _ := os.ReadDir(filepath.Join(gitDir, viewsName)) // there may never have been one
	for _, entry := range entries {
		v := view{dir: filepath.Join(gitDir, viewsName, entry.Name())}
		if !exists(v.in(loansFile)) {
			continue
		}
		var inUse error
		if v.held, inUse = hold(v.dir); inUse != nil {
			continue
		}
		text, _ := os.ReadFile(v.in(loansFile)) // if it is gone or cut short, there is nothing to give back
		_ = json.Unmarshal(text, &v.loans)
		err = errors.Join(err, v.close())
	}
	return err
}

// close carries back what git changed, and only that, as another git may have been at work too. It can be repeated.
func (v *view) close() (err error) {
	defer v.held.Close()
	for _, l := range v.loans {
		err = errors.Join(err, l.giveBack(v.in(l.Copy), v.in(l.Home), v.in("returning")))
	}
	if err != nil {
		return err // the view has the only copy
	}
	return errors.Join(os.RemoveAll(v.in(loansFile)), os.RemoveAll(v.dir))
}

func (l loan) giveBack(copyAt, home, spare string) error {
	now, err := readFiles(copyAt, l.Skip)
	if err != nil {
		return err
	}
	for name, content := range now {
		// A killed git's lock would stop every later one.
		if to := filepath.Join(home, name); l.Lent[name] != hash(content) && filepath.Ext(name) != ".lock" {
			if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o777), os.WriteFile(spare, content, 0o666)); err != nil {
				return err
			}
			err = errors.Join(err, os.Rename(spare, to))
		}
	}
	for name := range l.Lent {
		if _, kept := now[name]; kept {
			continue
		}
		// To git, a folder such as rebase-merge means that a rebase is under way even if it is empty.
		for dir := filepath.Dir(name); dir != "." && !exists(filepath.Join(copyAt, dir)); dir = filepath.Dir(dir) {
			name = dir
		}
		err = errors.Join(err, os.RemoveAll(filepath.Join(home, name)))
	}
	return err
}

// readFiles reads root, or the files beneath it, by their paths from root. One that is gone is left out.
func readFiles(root string, skip []string) (map[string][]byte, error) {
	files := map[string][]byte{}
	return files, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(root, path)
		switch {
		case err != nil:
		case slices.Contains(skip, name) && entry.IsDir():
			return fs.SkipDir
		case !slices.Contains(skip, name) && entry.Type().IsRegular():
			var content []byte
			if content, err = os.ReadFile(path); err == nil {
				files[name] = content
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}
