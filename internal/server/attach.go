package server

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"muster/detect"
	"muster/internal/api"
	"muster/internal/session/agents"
	"muster/internal/session/mux"
	"muster/internal/session/viewer"
	"muster/internal/store"
)

func (s *server) routeAttach(r *api.Router) {
	s.viewers = viewer.NewHub(viewer.Config{
		Mux: s.mux, Roster: s.roster, Prompts: store.DocumentsOf[[]string](s.store, "prompts"),
		Typed: s.typists.person,
		Watch: func(ctx context.Context, revision string) (api.Overview, error) {
			return s.watch(ctx, api.Caller{}, api.WatchRequest{Revision: revision})
		},
		OpenShell: func(caller api.Caller, place mux.Place, dir string) (api.Created, error) {
			return s.open(caller, place, api.Program{Cwd: dir})
		},
	})
	api.HandleStream(r, api.Attach, func(ctx context.Context, caller api.Caller, req api.AttachRequest) (api.Attached, func(*api.Stream), error) {
		v, err := s.viewers.Attach(caller, req)
		if err != nil {
			return api.Attached{}, nil, err
		}
		return s.offer(ctx, caller), v.Serve, nil
	})
}

// offer says what a client can start here. Bad settings are reported when it tries.
func (s *server) offer(ctx context.Context, caller api.Caller) api.Attached {
	settings, _ := s.settings(caller.Env)
	offer := api.Attached{
		Project: "muster", Repository: s.repo != nil, Permissions: settings.Permissions, Base: settings.Base, History: s.viewers.History(),
	}
	if s.repo != nil {
		remotes, _ := s.repo.Remotes(ctx)
		offer.Project, offer.Remote = filepath.Base(s.repo.Root), len(remotes) > 0
	}
	if settings.Kinds == nil {
		return offer
	}
	own := slices.DeleteFunc(slices.Sorted(maps.Keys(settings.Agents)), func(name string) bool { return slices.Contains(detect.Builtin().Names(), name) })
	for _, kind := range slices.Concat([]string{settings.Agent}, agents.Installed(settings, caller.Env), own) {
		if kind != "" && !slices.Contains(offer.Kinds, kind) {
			offer.Kinds = append(offer.Kinds, kind)
		}
	}
	return offer
}
