package server

import (
	"muster/fault"
	"muster/internal/base/environ"
	"muster/internal/config"
	"muster/internal/fleet"
	"muster/internal/project"
)

func (s *server) sources(env environ.Env) config.Sources {
	from := config.Sources{User: project.UserSettings(env), Trusted: s.project.Trusted(), Typed: s.project.TypedSettings()}
	if s.repo != nil {
		from.Root = s.repo.Root
	}
	return from
}

// settings reads the settings afresh. A bad edit refuses a person's request, but not the fleet's, which nobody is there to repeat.
func (s *server) settings(env environ.Env) (config.Settings, error) {
	if fleet.Owns(env) {
		return s.launchSettings(env)
	}
	return s.lastGood.Load(s.sources(env))
}

// launchSettings lets work that was accepted start its agents through a bad edit. A new request is refused before it comes to that.
func (s *server) launchSettings(env environ.Env) (config.Settings, error) {
	settings, err := s.lastGood.Load(s.sources(env))
	if fault.Is(err, config.Invalid) {
		if good, found := s.lastGoodSettings(env); found {
			return good, nil
		}
	}
	return settings, err
}

func (s *server) lastGoodSettings(env environ.Env) (_ config.Settings, found bool) {
	return s.lastGood.Get(s.sources(env))
}

func (s *server) trustedRoot() string {
	if s.repo == nil || !s.project.Trusted() {
		return ""
	}
	return s.repo.Root
}
