package work

import (
	"golang.org/x/sync/semaphore"

	"muster/internal/base/environ"
	"muster/internal/config"
)

// batch is the tasks of one request. They share its environment, and its limit
// on agents at work.
type batch struct {
	id    string
	env   environ.Env
	size  int
	slots *semaphore.Weighted
}

func newBatch(id string, parallel int, env environ.Env) *batch {
	return &batch{id: id, env: env, size: parallel, slots: semaphore.NewWeighted(int64(parallel))}
}

// settings reads the settings afresh. A bad edit does not stop work that is
// under way: the last good ones serve, and the error is returned beside them.
func (b *batch) settings(shop *workshop) (_ config.Settings, usable bool, _ error) {
	settings, err := shop.Settings(b.env)
	if err == nil {
		return settings, true, nil
	}
	settings, usable = shop.lastGood(b.env)
	return settings, usable, err
}
