package project

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"muster/detect"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/base/environ"
)

const (
	registryVersion = 1
	// surveyBound keeps one hung server from holding up the list.
	surveyBound = 3 * time.Second
)

// registration is a server's note of where it listens. It may outlive the server.
type registration struct {
	Version int    `json:"version"`
	GitDir  string `json:"git_dir"`
	Socket  string `json:"socket"`
}

func registry(env environ.Env) string {
	return filepath.Join(userDir(env, "XDG_STATE_HOME", ".local/state"), "servers")
}

func (p Project) registration() string { return filepath.Join(registry(p.env), p.Key()+".json") }

// Register makes the project's server known to Survey.
func (p Project) Register(socket string) error {
	note, err := json.Marshal(registration{registryVersion, p.GitDir, socket})
	if err := errors.Join(err, os.MkdirAll(registry(p.env), 0o700)); err != nil {
		return err
	}
	// Not synced: after a power cut there is no server to find.
	return os.WriteFile(p.registration(), note, 0o600)
}

// Unregister undoes Register. A note that stays does no harm, as Survey asks the server.
func (p Project) Unregister() { _ = os.Remove(p.registration()) }

// Survey asks each of the user's servers what needs a person. It starts none.
func Survey(ctx context.Context, env environ.Env) (api.Projects, error) {
	notes, err := os.ReadDir(registry(env))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return api.Projects{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, surveyBound)
	defer cancel()
	list := make([]api.Project, len(notes))
	var asking sync.WaitGroup
	for i, note := range notes {
		var r registration
		if text, _ := os.ReadFile(filepath.Join(registry(env), note.Name())); json.Unmarshal(text, &r) == nil && r.Version == registryVersion {
			asking.Go(func() { list[i] = r.ask(ctx, env) })
		}
	}
	asking.Wait()
	list = slices.DeleteFunc(list, func(p api.Project) bool { return p.Name == "" })
	slices.SortFunc(list, func(a, b api.Project) int {
		return cmp.Or(cmp.Compare(min(b.NeedsPerson(), 1), min(a.NeedsPerson(), 1)), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Dir, b.Dir))
	})
	return api.Projects{Projects: list}, nil
}

// ask returns the zero value if the server is gone.
func (r registration) ask(ctx context.Context, env environ.Env) api.Project {
	client := &api.Client{Dial: func(ctx context.Context) (net.Conn, error) { return Dial(ctx, r.Socket) }}
	server, err := api.ServerStatus.Call(ctx, client, api.None{})
	if fault.Is(err, NotRunning) {
		return api.Project{}
	}
	p := api.Project{
		Name: At(r.GitDir, env).Name(), Dir: cmp.Or(server.Repository, r.GitDir, outsideRepositories(env)),
		Server: server, Agents: []api.Agent{}, Tasks: []api.Work{},
	}
	var now api.Overview
	if err == nil {
		now, err = api.Watch.Call(ctx, client, api.WatchRequest{})
	}
	if err != nil {
		p.Problem = fault.From(err).Message
	}
	for _, agent := range now.Agents {
		switch agent.Status {
		case detect.Working:
			p.Working++
		case detect.Blocked, detect.Error:
			p.Agents = append(p.Agents, agent)
		}
	}
	for _, work := range now.Work {
		if work.Awaits() != api.NoPerson {
			p.Tasks = append(p.Tasks, work)
		}
	}
	return p
}

// outsideRepositories is a folder that belongs to the user's own server. Some keep their home in git.
func outsideRepositories(env environ.Env) string {
	if home := env.Get("HOME"); Find(home, env).GitDir == "" {
		return home
	}
	return "/"
}
