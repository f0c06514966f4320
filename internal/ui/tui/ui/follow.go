package ui

import (
	tea "charm.land/bubbletea/v2"

	"muster/internal/api"
)

// Follow is Try for [api.Follow]. enough is called in the background.
func Follow(h *Host, req api.FollowRequest, enough func(api.Progress) bool, done func(error)) {
	ctx, client := h.Context, h.Client
	h.Do(func() tea.Msg {
		err := api.Follow(ctx, client, req, enough)
		return Then(func() {
			if h.Client == client || err != nil {
				done(err)
			}
		})
	})
}
