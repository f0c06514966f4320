package work

import (
	"fmt"
	"log/slog"
	"time"

	"muster/internal/base/changes"
	"muster/internal/base/environ"
	"muster/internal/config"
	"muster/internal/site/shell"
	"muster/internal/store"
	"muster/internal/store/record"
	"muster/internal/work/notify"
)

// Trail records what happens, and runs the user's notify command for what wants a person.
type Trail struct {
	store    *store.Store
	changes  *changes.Signal
	settings func(environ.Env) (config.Settings, error)
	envOf    func(task string) environ.Env
	root     string
	notifier *notify.Notifier
}

// Tell adds a line to the trail. Work goes on without it, so a failure is only logged.
func (t *Trail) Tell(e record.Event, format string, args ...any) {
	e.At, e.Message = time.Now(), fmt.Sprintf(format, args...)
	if err := t.store.AddEvent(e); err != nil {
		slog.Error("cannot store an event", "message", e.Message, "error", err)
	}
	if e.Type.WantsPerson() {
		env := t.envOf(e.Task)
		// Settings that cannot be read whole still have the user's own command, and are a reason to run it.
		if settings, _ := t.settings(env); settings.Notify != "" {
			t.notifier.Send(settings.Notify, t.root, env, e)
		}
	}
	t.changes.Fire()
}

func (t *Trail) notifyFailed(result shell.Result) {
	t.Tell(record.Event{Type: record.EventWarning}, "the notify command failed with status %d: %s", result.Exit, shell.LastLines(result.Output, 3))
}
