package agents

import (
	"context"

	"muster/internal/site/devenv"
)

// prepareInWorktree is prepare, with the environment pointed away from the user's checkout. That
// comes last, so that an agent CLI which is installed in the checkout is still found.
func (m *Member) prepareInWorktree() (launch, error) {
	l, err := m.prepare()
	if p := m.Profile(); err == nil && p.Checkout != "" {
		l.Env, err = devenv.For(context.Background(), l.Env, devenv.Move{Checkout: p.Checkout, Worktree: p.Dir, HasSetup: l.settings.Setup != ""})
	}
	return l, err
}
