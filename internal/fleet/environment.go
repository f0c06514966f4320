package fleet

import (
	"context"
	"slices"

	"muster/internal/config"
	"muster/worktree"
)

// checkoutAt is the user's checkout for work that was asked for in a folder.
func (ws *workshop) checkoutAt(dir string) string {
	if top, err := worktree.Top(dir); err == nil && dir != "" {
		return top
	}
	return ws.Repo.Root
}

// instructions are the files that any kind of agent reads unasked. A reviewer may be of another kind than the author.
func instructions(settings config.Settings) (names []string) {
	for _, kind := range settings.Kinds {
		names = append(names, kind.Instructions...)
	}
	return names
}

// leftBehind says what of the user's environment cannot come along to a worktree.
func (r *request) leftBehind(ctx context.Context) []string {
	checkout := r.checkoutAt(r.caller.Dir)
	locked, _ := r.repo.CheckCrypt(ctx, checkout) // vet has reported its error
	return slices.DeleteFunc([]string{locked, r.repo.HooksLeftBehind(ctx, checkout)}, func(warning string) bool { return warning == "" })
}
