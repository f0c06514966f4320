package detect

import (
	"slices"
	"strings"
	"time"

	"muster/panes/screen"
)

// stillRunning is how claude says, in a report and on its screen, that only
// background tasks are left: "1 shell still running". It goes on reporting "working".
var stillRunning = lazyRegexp(`(?:^| · )\d+ [\w ,]+ still running$`)

// LeaveBackground ends a turn that only its background tasks keep open. They
// run on, and hold no later turn open if the agent reports them by id.
func (t *Tracker) LeaveBackground(now time.Time) {
	if t.state.Status != Working || t.state.Reason != Background {
		return
	}
	if t.Reporting() {
		var ids []string
		for _, r := range t.reports()[1:] {
			ids = append(ids, r.ID)
		}
		t.memory.Left, t.records[""] = strings.Join(ids, "\n"), Report{State: screen.StateDone}
	}
	t.state = t.end(Finished, State{Status: Idle}, now)
}

// awaitsBackground reports whether a background task is running that has not been left.
func (t *Tracker) awaitsBackground() bool {
	left := strings.Split(t.memory.Left, "\n")
	for id := range t.records {
		if id != "" && !slices.Contains(left, id) {
			return true
		}
	}
	return false
}

// forgetEnded drops the tasks that have ended from those that were left, as their ids may be used again.
func (t *Tracker) forgetEnded() {
	left := slices.DeleteFunc(strings.Split(t.memory.Left, "\n"), func(id string) bool { return t.records[id].ID == "" })
	t.memory.Left = strings.Join(left, "\n")
}

// replying reports whether the agent is at work on a reply, rather than only waiting for its background tasks.
func (t *Tracker) replying(root Report) bool {
	return root.State == screen.StateWorking &&
		(len(t.records) == 1 || t.moment != OnStop && !stillRunning().MatchString(root.Message))
}
