package detect

import "time"

// Hook takes in a hook event and returns what it means for this kind, or "" if
// nothing. Hooks begin and end turns only for an agent that sends no reports.
func (t *Tracker) Hook(h Hook, now time.Time) Moment {
	moment := t.reader.kind.Hooks.Events[h.Event]
	if moment == "" || h.Subagent && moment != OnAsk {
		return ""
	}
	if _, reported := t.records[""]; !reported && (moment == OnSubmit || moment == OnWork) {
		if t.moment == OnStop && t.hook.Background == 0 {
			t.end(Finished, State{Status: Idle}, now) // the CLI went straight on to a prompt of its own queue
		}
		t.begin(now)
	}
	t.hook = h
	if moment != OnStart {
		t.moment, t.movedAt = moment, now
	}
	if moment == OnStop || moment == OnFail {
		t.message = brief(h.Message)
	}
	return moment
}

// fromHooksAndScreen gives the state of an agent that sends no reports.
func (t *Tracker) fromHooksAndScreen(now time.Time) State {
	t.source = "screen rule"
	shown := t.reading.State
	if shown.Status == Blocked {
		return shown
	}
	recognised := t.reading.Composer || shown.Status != "" || t.Hooked() && !t.HasComposer()
	if !t.memory.Started {
		warmup := time.Duration(t.reader.kind.Composer.WarmupMS) * time.Millisecond
		if !recognised || !t.Hooked() && !t.passed(t.composerAt, warmup, now) {
			return t.unrecognised(now)
		}
		t.memory.Started = true
	}
	lingering := shown.Status == Working && stillRunning().MatchString(shown.Detail)
	switch {
	case lingering && !t.memory.InTurn:
		return t.atRest()
	case lingering && (t.moment == OnStop || !t.Hooked() && t.passed(t.movedAt, stillTime, now)):
		return State{Status: Working, Reason: Background}
	case shown.Status == Working && t.Hooked() && !t.memory.InTurn && !t.passed(t.endedAt, stillTime, now):
		t.source, t.trailing = "hook", true
		return t.atRest()
	case shown.Status == Working:
		t.begin(now)
		return State{Status: Working}
	case t.memory.InTurn:
		return t.inTurn(recognised, now)
	case recognised:
		t.source = "composer"
		return t.atRest()
	case t.HasComposer() && t.state == t.atRest() && !t.passed(t.composerAt, repaintTime, now):
		return t.state
	}
	return t.unrecognised(now)
}

// inTurn decides whether a turn that shows no spinner is over. Hooks miss some
// endings and spinners change, so neither one's absence is enough.
func (t *Tracker) inTurn(recognised bool, now time.Time) State {
	idle, shown := State{Status: Idle}, t.reading.State
	t.source = "hook"
	switch {
	case t.moment == OnStop && t.hook.Background > 0:
		return State{Status: Working, Reason: Background}
	case t.moment == OnStop:
		return t.end(Finished, idle, now)
	case t.moment == OnInterrupt:
		return t.end(Interrupted, idle, now)
	case !recognised && t.moment == OnAsk:
		return State{Status: Blocked, Reason: Permission}
	case !recognised && t.moment == "" && t.passed(t.composerAt, repaintTime, now):
		return t.unrecognised(now)
	case !recognised, !t.passed(t.movedAt, stillTime, now):
	case t.moment == OnFail:
		return t.end(Failed, failure(t.message), now)
	case shown.Status == Error:
		return t.end(Failed, failure(shown.Detail), now)
	case shown.Reason == interruptedRule, t.escaped:
		return t.end(Interrupted, idle, now)
	case t.moment == "":
		return t.end(Finished, idle, now)
	}
	if t.moment == "" {
		t.source = "the screen is still changing"
	}
	return State{Status: Working}
}
