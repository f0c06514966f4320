// Package listing reads an overview as a person does: one entry for each task
// or free agent, with those that need someone first. It is pure.
package listing

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"muster/detect"
	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/store/record"
)

// Group is how much an entry wants of a person, most first.
type Group int

// The groups.
const (
	NeedsYou Group = iota
	Finished
	Working
	Resting
	Queued
)

func (g Group) String() string {
	return [...]string{"Needs you", "Finished", "Working", "Idle", "Queued"}[g]
}

// Paused is the state of a run that waits only because a person has its pane.
const Paused = "paused"

// Entry is a task with its present agent, or an agent with no task.
type Entry struct {
	// Key is the same for as long as the entry lasts.
	Key   string
	Title string
	// Agent and Work are zero if there is none.
	Agent api.Agent
	Work  api.Work
	Run   record.Run

	Group        Group
	Glyph, State string
	Reason       string
	// Failed marks a need that comes of something going wrong.
	Failed bool
	// Unseen marks finished work that nobody has looked at.
	Unseen bool
	// Until is zero while the clock runs, and Since if there is none.
	Since, Until time.Time
}

// Wants reports whether a person should look at the entry.
func (e Entry) Wants() bool { return e.Group == NeedsYou || e.Unseen }

// AtPane reports whether the entry is best seen in its pane, and not in a review.
func (e Entry) AtPane() bool {
	return e.Agent.PaneID != "" && (e.Work.Task == "" || e.Work.Phase == api.Working)
}

// Unbriefed reports whether the entry's run has yet to get its first briefing.
func (e Entry) Unbriefed() bool {
	return e.Work.Phase == api.Working && e.Run.ID != "" && e.Run.Delivered == 0
}

// Kind is the entry's kind of agent.
func (e Entry) Kind() string { return cmp.Or(e.Agent.Kind, e.Run.Agent) }

// Status is the state and its reason in a line.
func (e Entry) Status() string {
	if e.Reason == "" {
		return e.State
	}
	return e.State + " · " + e.Reason
}

// Entries lists an overview. seen has the last finished turn that the person saw of each free agent.
func Entries(overview api.Overview, seen map[string]string) (entries []Entry) {
	ofRun, onBoard := map[string]api.Agent{}, map[string]bool{}
	for _, agent := range overview.Agents {
		ofRun[agent.Run] = agent
	}
	for _, work := range overview.Work {
		if work.Status.Closed() {
			continue
		}
		e := Entry{Key: "task " + work.Task, Title: work.Title, Work: work}
		if onBoard[work.Task] = true; work.Run != nil {
			e.Run, e.Agent, e.Since = *work.Run, ofRun[work.Run.ID], work.Run.Started
		}
		e.readWork()
		entries = append(entries, e)
	}
	for _, agent := range overview.Agents {
		if !onBoard[agent.Task] {
			e := Entry{Key: "agent " + agent.Name, Title: agent.Name, Agent: agent, Since: agent.Since}
			e.readAgent()
			if turn := FinishedTurn(agent); turn != "" && turn != seen[agent.Name] {
				e.Group, e.Glyph, e.State, e.Unseen = Finished, "✓", "finished", true
			}
			if e.Group != Working && e.Group != NeedsYou {
				e.Since = time.Time{}
			}
			entries = append(entries, e)
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Group, b.Group) })
	return entries
}

// FinishedTurn is the turn that an idle agent last finished, or "".
func FinishedTurn(agent api.Agent) string {
	if agent.Status != detect.Idle || agent.LastTurn == nil || agent.LastTurn.Outcome != detect.Finished {
		return ""
	}
	return agent.LastTurn.ID
}

func (e *Entry) readAgent() {
	e.State, e.Reason = string(e.Agent.Status), strings.ReplaceAll(string(e.Agent.Reason), "_", " ")
	switch e.Agent.Status {
	case detect.Blocked:
		e.Group, e.Glyph = NeedsYou, "◆"
	case detect.Error:
		e.Group, e.Glyph, e.Failed = NeedsYou, "✗", true
	case detect.Working:
		e.Group, e.Glyph = Working, "●"
	case detect.Starting:
		e.Group, e.Glyph = Working, "◌"
	case detect.Unknown:
		e.Group, e.Glyph = Resting, "?"
	case detect.Idle:
		e.Group, e.Glyph = Resting, "○"
	default:
		e.Group, e.Glyph = Resting, "·"
	}
}

func (e *Entry) readWork() {
	w := e.Work
	if w.Phase != api.Working {
		if e.Until = e.Run.Ended; e.Until.IsZero() {
			e.Since = time.Time{}
		}
	}
	switch {
	case w.Phase == api.Queued:
		e.Group, e.Glyph, e.State, e.Reason = Queued, "◌", "queued", w.Note
	case w.Phase == api.Working && !e.Run.Until.IsZero() && e.Run.Outcome == record.Blocked:
		e.Group, e.Glyph, e.State, e.Reason = NeedsYou, "◆", "capped", w.Note
	case w.Phase == api.Working && !e.Run.Until.IsZero():
		e.Group, e.Glyph, e.State, e.Reason = Queued, "◌", "waiting", w.Note
	case w.Phase == api.Working:
		if e.readRunning(); e.Reason == "" && e.Run.StandsInFor != "" {
			e.Reason = "fallback for " + e.Run.StandsInFor
		}
	case w.Hold == task.Failed:
		e.Group, e.Glyph, e.State, e.Reason, e.Failed = NeedsYou, "✗", "failed", w.Note, true
		// There is little room, and the cause is what matters.
		e.Reason = strings.TrimPrefix(e.Reason, "run "+e.Run.ID+" ended "+string(e.Run.Outcome)+": ")
	case w.Awaits() == api.AtHold:
		e.Group, e.Glyph, e.State, e.Reason = NeedsYou, "◆", string(w.Hold), w.Note
	case w.Awaits() == api.AtLanding:
		e.Group, e.Glyph, e.State, e.Unseen = Finished, "✓", "ready", e.Run.ID != "" && !e.Run.Seen
		if w.Unchecked {
			e.Reason = "unchecked"
		}
	case w.Awaits() == api.AtGate:
		e.Group, e.Glyph, e.State, e.Reason = NeedsYou, "◆", "your gate", string(w.Status)
	default:
		e.Group, e.Glyph, e.State, e.Reason = Resting, "○", "stopped", w.Note
	}
}

func (e *Entry) readRunning() {
	if e.readAgent(); e.Group == NeedsYou && !e.Run.Outcome.Final() {
		return
	}
	atWork := e.Agent.Status == detect.Working
	e.Group, e.Glyph, e.Reason, e.Failed = Working, "●", "", false
	switch status := e.Work.Status; {
	case e.Agent.Held && !atWork && status == task.Active:
		e.Group, e.Glyph, e.State, e.Reason = NeedsYou, "◆", Paused, "taken over"
	case status == task.Testing:
		e.State = "checking"
	case status == task.Review:
		e.State = "in review"
	case status == task.Ready:
		e.State = "landing"
	case status != task.Active && !status.Unstarted():
		e.State = string(status)
	case e.Run.Delivered == 0 && !atWork:
		e.Glyph, e.State = "◌", "starting"
	default:
		e.State = "working"
	}
}

// Rivals lists the other tasks that were sent with an entry's own to different agents.
func Rivals(entries []Entry, of Entry) []Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool {
		return e.Work.Task == "" || e.Key == of.Key || e.Title != of.Title || e.Run.Started.Sub(of.Run.Started).Abs() > time.Minute || e.Kind() == of.Kind()
	})
}
