package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// HideOwnFiles keeps the board and briefings out of `git status` in every worktree.
func (r *Repo) HideOwnFiles(ctx context.Context) error {
	return r.hide(ctx, BoardDir+"/", BriefDir+"/")
}

// hide adds paths to info/exclude, once each.
func (r *Repo) hide(ctx context.Context, paths ...string) error {
	return r.exclusively(ctx, "exclude", func(*Repo) error {
		file := filepath.Join(r.CommonDir, "info", "exclude")
		old, err := os.ReadFile(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")
		patterns := make([]string, len(paths))
		for i, path := range paths {
			patterns[i] = "/" + escape.Replace(path)
		}
		if patterns = without(patterns, splitLines(string(old))); len(patterns) == 0 {
			return nil
		}
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return err
		}
		f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
		if err != nil {
			return err
		}
		_, err = f.WriteString("\n" + strings.Join(patterns, "\n") + "\n")
		return errors.Join(err, f.Close())
	})
}
