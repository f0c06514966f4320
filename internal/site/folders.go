package site

import (
	"io/fs"
	"os"
	"path/filepath"

	"muster/internal/base/environ"
)

// folder holds the rules and notes of one agent or command. No task's id has a dot.
func (s *Site) folder(name string) string { return filepath.Join(s.project.Data(), "site.d", name) }

const agentPrefix = "agent."

func (s *Site) agentFolder(agent string) string { return s.folder(agentPrefix + agent) }

// sharedMark is in a folder of rules that a pane of another's runs under, and which must outlast its owner.
const sharedMark = "shared"

func share(env environ.Env) (Rules, error) {
	r, err := RulesOf(env)
	if err != nil {
		return r, err
	}
	return r, os.WriteFile(filepath.Join(env.Get(environ.RulesVariable), sharedMark), nil, 0o600)
}

func release(dir string) error {
	if exists(filepath.Join(dir, sharedMark)) {
		return nil
	}
	return os.RemoveAll(dir)
}

// Release removes what was made for an agent that is gone.
func (s *Site) Release(agent string) error { return release(s.agentFolder(agent)) }

// ReleaseAll removes the rules of every agent, for when no pane is left.
func (s *Site) ReleaseAll() {
	dirs, _ := fs.Glob(os.DirFS(s.folder("")), agentPrefix+"*") // the pattern is good
	for _, dir := range dirs {
		_ = os.RemoveAll(s.folder(dir)) // what stays is a few small files
	}
}
