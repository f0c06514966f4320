package worktree

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/fault"
)

// populate makes the folder match commit, on a detached HEAD, or match HEAD if commit is empty.
func (s *site) populate(ctx context.Context, commit string) error {
	if err := errors.Join(s.dropPersonal(), s.copyCryptKeys()); err != nil {
		return err
	}
	git := s.repo.Git().In(s.path).WithoutHooks()
	if commit != "" {
		if err := git.do(ctx, "update-ref", "--no-deref", "HEAD", commit); err != nil {
			return err
		}
	}
	if err := git.do(ctx, "reset", "-q", "--hard", "--no-recurse-submodules"); err != nil {
		return blameFilters(ctx, git, err)
	}
	if err := git.do(ctx, "clean", "-ffdq"); err != nil {
		return err
	}
	if err := s.repo.copyIncluded(ctx, s.from, s.path); err != nil {
		return err
	}
	if err := s.copyPersonal(ctx, append(toolFiles(), s.personal...)); err != nil {
		return err
	}
	stores := []string{s.repo.CommonDir}
	if at, err := locate(s.from); err == nil {
		stores = append(stores, at.gitDir)
	}
	if err := s.repo.populateSubmodules(ctx, s.path, s.from, stores); err != nil {
		return err
	}

	// As `git worktree add` does.
	head, err := git.commit(ctx, "HEAD")
	if err != nil {
		return err
	}
	if err := s.repo.Git().In(s.path).hook(ctx, "post-checkout", strings.Repeat("0", len(head)), head, "1"); err != nil {
		return fmt.Errorf("the post-checkout hook: %w", err)
	}
	// Only now: a post-checkout hook among these would need the dependencies that no setup has yet installed.
	return s.copyHooks(ctx)
}

// blameFilters names the filters that a failed checkout ran, since a hung one says nothing.
func blameFilters(ctx context.Context, git Git, err error) error {
	code := fault.Timeout
	if !fault.Is(err, code) {
		if code = FilterFailed; !fault.Is(err, GitFailed) {
			return err
		}
	}
	ctx, cancel := afterwards(ctx)
	defer cancel()
	// Either search may find nothing, and then git's own error stands.
	used, _ := git.Run(ctx, "grep", "-hoE", "--no-color", "--no-line-number", "--no-column", "filter=[^[:space:]]+", "HEAD", "--", ":(glob)**/.gitattributes")
	settings, _ := git.Fields(ctx, "config", "-z", "--get-regexp", `^filter\..*\.(smudge|process)$`)
	var filters []string
	for _, setting := range settings {
		key, command, _ := strings.Cut(setting, "\n")
		name := strings.TrimPrefix(key[:strings.LastIndex(key, ".")], "filter.")
		if slices.Contains(strings.Fields(used), "filter="+name) {
			filters = append(filters, fmt.Sprintf("%s (%s)", name, command))
		}
	}
	if len(filters) == 0 || code == FilterFailed && !strings.Contains(err.Error(), "filter") {
		return err
	}
	return fault.New(code, "checking out through the git filter %s: %w", strings.Join(filters, ", "), err).
		WithHint("make sure that the filter's program is installed and can reach its server")
}
