package server

import (
	"sync"

	"muster/fault"
	"muster/internal/base/environ"
	"muster/internal/config"
	"muster/internal/project"
)

// goodSettings has the last that were read without error from each set of files.
type goodSettings struct {
	mu   sync.Mutex
	from map[config.Sources]*config.LastGood
}

func (g *goodSettings) of(from config.Sources) *config.LastGood {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.from[from] == nil {
		g.from[from] = new(config.LastGood)
	}
	return g.from[from]
}

func (s *server) sources(env environ.Env) config.Sources {
	from := config.Sources{User: project.UserSettings(env), Trusted: s.project.Trusted(), Typed: s.project.TypedSettings()}
	if s.repo != nil {
		from.Root = s.repo.Root
	}
	return from
}

func (s *server) settings(env environ.Env) (config.Settings, error) {
	from := s.sources(env)
	settings, err := config.Load(from)
	s.good.of(from).Or(settings, err)
	return s.lastGood.Or(env, settings, err)
}

// launchSettings lets work that was accepted start its agents through a bad edit. A new request is refused before it comes to that.
func (s *server) launchSettings(env environ.Env) (config.Settings, error) {
	settings, err := s.settings(env)
	if fault.Is(err, config.Invalid) {
		if good, usable := s.good.of(s.sources(env)).Or(settings, err); usable {
			return good, nil
		}
	}
	return settings, err
}

func (s *server) trustedRoot() string {
	if s.repo == nil || !s.project.Trusted() {
		return ""
	}
	return s.repo.Root
}
