package task

import (
	"strings"
	"testing"

	"muster/fault"
)

func TestGatesTakeTheirPlacesAndOwners(t *testing.T) {
	flow, err := NewFlow([]Gate{
		{Name: "signoff"}, {Name: "lint", After: "testing", Command: "make lint"}, {Name: "audit", After: "testing", Role: "security"},
	})
	if got := join(flow.Statuses()); err != nil || got != "icebox, planned, active, testing, lint, audit, review, signoff, ready, done, cancelled" {
		t.Fatal(got, err)
	}
	for from, want := range map[Status]Stage{
		Active:  {Status: Testing, Owner: ByMuster},
		Testing: {Status: "lint", Owner: ByCommand, Command: "make lint"},
		"lint":  {Status: "audit", Owner: ByRole, Role: "security"},
		Review:  {Status: "signoff", Owner: ByPerson},
		Done:    {},
		"odd":   {},
	} {
		if got, _ := flow.After(from); got != want {
			t.Errorf("after %s comes %+v, want %+v", from, got, want)
		}
	}
	if flow.Stage("odd").Owner != ByPerson {
		t.Error("an unknown status is not a person's")
	}
}

func TestBadGatesAreRefused(t *testing.T) {
	for _, gate := range []Gate{{}, {Name: "review"}, {Name: "cancelled"}, {Name: "a", After: "ready"}, {Name: "a", After: "a"}, {Name: "a", Command: "x", Role: "y"}} {
		if _, err := NewFlow([]Gate{gate}); !fault.Is(err, InvalidGate) {
			t.Errorf("%+v: %v", gate, err)
		}
	}
}

func TestMoves(t *testing.T) {
	for _, c := range []struct {
		task    Task
		to      Status
		refusal string
	}{
		{Task{Status: Planned}, Active, ""},
		{Task{Status: Review}, Active, ""},
		{Task{Status: "odd"}, Planned, ""},
		{Task{Status: Active, Hold: Failed}, Cancelled, ""},
		{Task{Status: Ready, Branch: "muster/t1", Landed: "abc"}, Done, ""},
		{Task{Status: Planned}, Done, "allowed: active, icebox, cancelled"},
		{Task{Status: Active}, Review, "allowed: testing, planned, cancelled"},
		{Task{Status: Cancelled}, Planned, "stays so"},
		{Task{Status: Ready, Branch: "muster/t1"}, Done, "until muster/t1 has landed"},
	} {
		moved := c.task
		err := Flow{}.Move(&moved, c.to)
		if c.refusal == "" && (err != nil || moved.Status != c.to || moved.Hold != "") ||
			c.refusal != "" && (!fault.Is(err, InvalidMove) || !strings.Contains(err.Error(), c.refusal) || moved.Status != c.task.Status) {
			t.Errorf("%s to %s: now %s, %v", c.task.Status, c.to, moved.Status, err)
		}
	}
}

func TestNextTakesGatesThenWorkUnderWayThenNewWork(t *testing.T) {
	all := []Task{
		{ID: "blocked", Status: Active, After: IDs{"refused"}},
		{ID: "refused", Status: Planned, Hold: Refused},
		{ID: "probe", Status: Active, Hold: Failed, Hidden: true},
		{ID: "first", Status: Planned},
		{ID: "urgent", Status: Planned, Priority: 2},
		{ID: "busy", Status: Testing},
		{ID: "ready", Status: Ready},
		{ID: "gate", Status: "qa"},
		{ID: "failed", Status: Testing, Hold: Failed},
	}
	var got []string
	for action, ok := (Flow{}).Next(all); ok; action, ok = (Flow{}).Next(all) {
		got = append(got, string(action.Kind)+" "+action.Task.ID)
		all[NewGraph(all).index[action.Task.ID]].Status = Cancelled
	}
	if want := "resolve failed, decide gate, land ready, continue busy, start urgent, start first, resolve refused"; join(got) != want {
		t.Fatal(join(got))
	}
}
