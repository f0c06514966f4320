package fleet

import (
	"muster/internal/record"
	"muster/internal/shell"
)

// notify runs the user's command for an event, in the environment of whoever asked for its task.
func (f *Fleet) notify(e record.Event) {
	env := f.KeptEnv()
	if j := f.job(e.Task); j != nil {
		env = j.currentBatch().env
	}
	// Settings that cannot be read whole still have the user's own command, and are a reason to run it.
	if settings, _ := f.Settings(env); settings.Notify != "" {
		f.notifier.Send(settings.Notify, f.Repo.Root, env, e)
	}
}

func (f *Fleet) notifyFailed(result shell.Result) {
	f.Tell(record.Event{Type: record.EventWarning}, "the notify command failed with status %d: %s", result.Exit, lastLines(result.Output, 3))
}
