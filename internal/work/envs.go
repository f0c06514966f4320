package work

import (
	"encoding/json"
	"sync"

	"muster/internal/base/environ"
	"muster/panes"
)

// unattended is the key, beside the batches' ids, of the unattended fleet's environment.
const unattended = "unattended"

// Envs leaves callers' environments with the keeper, whose memory outlives this server. They are never written to disk.
type Envs struct {
	keeper *panes.Host
	// own is the server's, which serves where a reboot has lost another.
	own environ.Env
	mu  sync.Mutex
}

// KeepUnattended keeps the unattended fleet's environment.
func (e *Envs) KeepUnattended(env environ.Env) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	envs := e.all()
	envs[unattended] = env
	return e.store(envs)
}

// Unattended is what KeepUnattended was given or, if that is lost, the server's own.
func (e *Envs) Unattended() environ.Env {
	if env, kept := e.all()[unattended]; kept {
		return env
	}
	return e.own
}

// keepBatches keeps the environments of these batches, and of no others.
func (e *Envs) keepBatches(byID map[string]environ.Env) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if env, kept := e.all()[unattended]; kept {
		byID[unattended] = env
	}
	return e.store(byID)
}

func (e *Envs) all() map[string]environ.Env {
	envs := map[string]environ.Env{}
	_ = json.Unmarshal(e.keeper.State(), &envs) // a new keeper has none
	return envs
}

func (e *Envs) store(envs map[string]environ.Env) error {
	state, err := json.Marshal(envs)
	if err != nil {
		return err
	}
	return e.keeper.SetState(state)
}
