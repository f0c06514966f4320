package fleet

import (
	"encoding/json"
	"maps"

	"github.com/google/uuid"
	"golang.org/x/sync/semaphore"

	"muster/internal/config"
	"muster/internal/environ"
)

// batch is the tasks of one request. They share its environment, and its limit
// on agents at work.
type batch struct {
	id    string
	env   environ.Env
	size  int
	slots *semaphore.Weighted

	lastGood config.LastGood
}

func newBatch(id string, parallel int, env environ.Env) *batch {
	return &batch{id: id, env: env, size: parallel, slots: semaphore.NewWeighted(int64(parallel))}
}

// settings reads the settings afresh. A bad edit does not stop work that is
// under way: the last good ones serve, and the error is returned beside them.
func (b *batch) settings(read func(environ.Env) (config.Settings, error)) (_ config.Settings, usable bool, _ error) {
	fresh, err := read(b.env)
	settings, usable := b.lastGood.Or(fresh, err)
	return settings, usable, err
}

// openBatch makes a batch, and leaves its environment with the keeper, whose
// memory outlives this server. It is never written to disk.
func (f *Fleet) openBatch(parallel int, env environ.Env) (*batch, error) {
	b := newBatch(uuid.NewString(), parallel, env)
	envs := map[string]environ.Env{b.id: env}
	if kept, found := f.keptEnvs()[unattended]; found {
		envs[unattended] = kept
	}
	for _, j := range f.allJobs() {
		used := j.currentBatch()
		envs[used.id] = used.env
	}
	f.mu.Lock()
	f.batches[b.id] = b
	maps.DeleteFunc(f.batches, func(id string, _ *batch) bool { _, used := envs[id]; return !used })
	f.mu.Unlock()
	return b, f.keepEnvs(envs)
}

// unattended is the key, beside the batches' ids, of the unattended fleet's environment.
const unattended = "unattended"

// KeepEnv leaves the unattended fleet's environment with the keeper.
func (f *Fleet) KeepEnv(env environ.Env) error {
	f.steering.Lock()
	defer f.steering.Unlock()
	envs := f.keptEnvs()
	envs[unattended] = env
	return f.keepEnvs(envs)
}

// KeptEnv is what KeepEnv was given or, if a reboot has lost that, the server's own.
func (f *Fleet) KeptEnv() environ.Env {
	if env, kept := f.keptEnvs()[unattended]; kept {
		return env
	}
	return f.Env
}

func (f *Fleet) keptEnvs() map[string]environ.Env {
	envs := map[string]environ.Env{}
	_ = json.Unmarshal(f.Host.State(), &envs) // a new keeper has none
	return envs
}

func (f *Fleet) keepEnvs(envs map[string]environ.Env) error {
	state, err := json.Marshal(envs)
	if err != nil {
		return err
	}
	return f.Host.SetState(state)
}

func (j *job) currentBatch() *batch {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.batch
}
