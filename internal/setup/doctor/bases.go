package doctor

import (
	"context"

	"muster/fault"
	"muster/internal/board"
	"muster/worktree"
)

// base looks at whether a task's work is built on commits that its base no longer has.
func (v *visit) base(ctx context.Context, id string, c worktree.Checkout) {
	t, err := board.Peek(v.repo, id)
	if err != nil || t.Base == "" {
		return // it is a person's own worktree, or listing the board reports it
	}
	if dropped, _ := v.repo.Dropped(ctx, t.Base, c.Head); dropped != "" {
		v.flag("base", Warning, fault.New("base_rewritten", "%s was rewritten under task %s, which would bring %.10s back", t.Base, id, dropped).
			WithHint("run `git rebase --onto %s %.10s` in %s", t.Base, dropped, c.Path))
	}
}
