package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/fault"
)

const cryptKeys = "git-crypt/keys"

// copyCryptKeys unlocks the worktree if the user's checkout is unlocked: git-crypt looks for its keys in
// each worktree's own git directory. With a link, `git-crypt lock` here would delete the user's only key.
func (s *site) copyCryptKeys() error {
	from, err := locate(s.from)
	if err != nil {
		return err
	}
	keys, _ := os.ReadDir(filepath.Join(from.gitDir, cryptKeys)) // most repositories have none
	if len(keys) == 0 || from.gitDir == s.gitDir() {
		return nil
	}
	root, err := os.OpenRoot(s.gitDir())
	if err != nil {
		return err
	}
	defer root.Close()
	for _, key := range keys {
		if err := copyEntry(from.gitDir, root, filepath.Join(cryptKeys, key.Name())); err != nil {
			return fmt.Errorf("copying git-crypt's key: %w", err)
		}
	}
	return nil
}

// CheckCrypt fails if git-crypt would keep a worktree from being made from a checkout.
// A locked repository still gets one, and the warning says what that means.
func (r *Repo) CheckCrypt(ctx context.Context, checkout string) (warning string, _ error) {
	git := r.Git().In(checkout)
	// This finds nothing in most repositories, and fails in a bare one.
	used, _ := git.Run(ctx, "grep", "--cached", "-hE", "--no-color", "--no-line-number", "--no-column", "^[^#].*filter=git-crypt", "--", ":(glob)**/.gitattributes")
	words := strings.Fields(used)
	slices.Sort(words)
	for _, word := range slices.Compact(words) {
		filter, _ := strings.CutPrefix(word, "filter=")
		if !strings.HasPrefix(word, "filter=git-crypt") {
			continue
		}
		clean, err := git.lookup(ctx, "config", "filter."+filter+".clean")
		if err != nil {
			return "", err
		}
		if clean == "" {
			warning = "git-crypt is locked, so agents and checks see its files encrypted, and what an agent writes to one is committed in the clear; `git-crypt unlock` opens them"
			continue
		}
		// Encrypting nothing needs both the program and its key. An alias runs it as git would.
		if err := git.WithConfig("alias.muster-filter=!"+clean).do(ctx, "muster-filter"); err != nil {
			if said, ok := errors.AsType[complaint](err); ok {
				err = said
			}
			return "", fault.New(FilterFailed, "git-crypt does not work in %s, so no worktree can be made: %w", checkout, err).
				WithHint("make sure that git-crypt is installed, and run `git-crypt unlock` there")
		}
	}
	return warning, nil
}
