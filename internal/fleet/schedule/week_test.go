package schedule

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	_ "time/tzdata"

	"muster/internal/api"
	"muster/internal/spend/budget"
	"muster/internal/store/record"
	"muster/roles"
)

// week drives the schedule as the loop does, waking only for the schedule's own alarm or an event.
// It keeps its own books, and judges each start by those.
type week struct {
	t      *testing.T
	random *rand.Rand
	state  *State
	rules  Rules
	caps   budget.Caps
	now    time.Time

	events  []event
	tasks   map[string][]string
	lastID  int
	inbox   string
	outages [][2]time.Time

	spent     map[string]float64 // by day, and by day and role
	landed    map[string]int     // by day and whether it was upkeep
	starts    map[string][]time.Time
	served    map[string]string // by request, its task
	finished  map[string]int    // by request
	refusals  int
	outageHit int
}

type event struct {
	at time.Time
	do func()
}

func (w *week) at(when time.Time, do func()) { w.events = append(w.events, event{when, do}) }

func (w *week) upTo(most time.Duration) time.Duration {
	return time.Duration(w.random.Int64N(int64(most)))
}

func (w *week) day() string { return w.now.Format(time.DateOnly) }

func (w *week) newID() string {
	w.lastID++
	return fmt.Sprint("t", w.lastID)
}

func (w *week) admit(role string) (string, time.Time) {
	decision := budget.Decide(w.now,
		w.caps.Gauge("", record.Usage{USD: w.spent[w.day()]}), w.caps.Gauge(role, record.Usage{USD: w.spent[w.day()+role]}))
	if decision.Reached == nil {
		return "", time.Time{}
	}
	w.refusals++
	return decision.Reached.String(), decision.Until
}

func (w *week) run(end time.Time) {
	for w.now.Before(end) {
		w.state.Advance(w.now)
		world := World{Tasks: w.tasks, Inbox: w.inbox, Admit: w.admit, Needless: map[string]string{}}
		if len(w.tasks[roles.Feature]) > 0 {
			world.Needless[roles.Plan] = "the backlog has work"
		}
		decision := Decide(w.state, w.rules, world, w.now)
		for _, tick := range decision.Start {
			w.judge(tick)
		}
		for _, tick := range decision.Start {
			w.begin(tick)
		}
		if w.random.IntN(20) == 0 {
			w.crash()
		}
		slices.SortStableFunc(w.events, func(a, b event) int { return a.at.Compare(b.at) })
		switch next := decision.Next; {
		case !next.IsZero() && (len(w.events) == 0 || next.Before(w.events[0].at)):
			w.now = next.In(w.now.Location())
		case len(w.events) == 0:
			return
		default:
			first := w.events[0]
			w.now, w.events = first.at, w.events[1:]
			w.state.Advance(w.now)
			first.do()
		}
	}
}

// crash leaves only what is stored.
func (w *week) crash() {
	stored, err := json.Marshal(w.state)
	if w.state = new(State); err != nil || json.Unmarshal(stored, w.state) != nil {
		w.t.Fatal("the state does not survive being stored", err)
	}
}

func (w *week) judge(tick Tick) {
	fail := func(why string) { w.t.Errorf("%s: %s starts %s", w.now, tick.Role, why) }
	if limit, capped := w.caps.Roles[tick.Role]; w.spent[w.day()] >= w.caps.Daily || capped && w.spent[w.day()+tick.Role] >= limit {
		fail("over a cap")
	}
	if hour := w.now.Hour(); hour == 1 && tick.Role != roles.Director || hour == 2 && w.now.Minute() < 30 && tick.Role != roles.Director {
		fail("in the fleet's quiet hours")
	}
	if hour := w.now.Hour(); tick.Role == "perf" && (hour >= 20 || hour < 6) {
		fail("in its own quiet hours")
	}
	role := w.rules.role(tick.Role)
	if tick.Upkeep && !role.Advises && w.landed[w.day()+"true"] >= 12+2*w.landed[w.day()+"false"] {
		fail("over the upkeep quota")
	}
	if past := w.starts[tick.Role]; tick.Task == "" && tick.Request == "" && len(past) > 0 && w.now.Sub(past[len(past)-1]) < role.Interval {
		fail("within its interval")
	}
	if request := w.state.Request(tick.Request); request != nil && request.At.After(w.now) {
		fail("a prompt before its time")
	}
	if task, begun := w.served[tick.Request]; begun && (task != tick.Task || w.state.Tick(task).Running) {
		fail("a prompt a second time")
	}
}

func (w *week) begin(tick Tick) {
	if tick.Task == "" {
		tick.Task = w.newID()
	}
	if tick.Request != "" {
		w.served[tick.Request] = tick.Task
	}
	w.tasks[tick.Role] = slices.DeleteFunc(w.tasks[tick.Role], func(id string) bool { return id == tick.Task })
	w.starts[tick.Role] = append(w.starts[tick.Role], w.now)
	w.state.Begin(tick, w.now)
	if running := len(w.state.Running("")) - len(w.state.Running(roles.Director)); running > w.rules.Slots {
		w.t.Errorf("%s: %d ticks run at once", w.now, running)
	}

	outcome, length := Changed, 5*time.Minute+w.upTo(40*time.Minute)
	switch luck := w.random.IntN(20); {
	case slices.ContainsFunc(w.outages, func(o [2]time.Time) bool { return !w.now.Before(o[0]) && w.now.Before(o[1]) }):
		outcome, length = Errored, time.Second
		w.outageHit++
	case luck == 0:
		outcome = Interrupted
	case luck == 1 && tick.Request == "":
		outcome = Failed
	case luck < 10 && tick.Upkeep:
		outcome = Idle
	case w.rules.role(tick.Role).Advises:
		outcome = Proposed
	}
	w.at(w.now.Add(length), func() { w.end(tick, outcome, length) })
}

func (w *week) end(tick Tick, outcome Outcome, length time.Duration) {
	cost := 1.5 * length.Hours()
	w.spent[w.day()] += cost
	w.spent[w.day()+tick.Role] += cost
	w.state.Settle(tick.Task, outcome, "", w.rules, w.now)
	switch {
	case outcome == Changed:
		w.landed[fmt.Sprint(w.day(), tick.Upkeep)]++
		w.state.SeeBase(tick.Task)
	case outcome == Proposed && tick.Role == roles.Plan:
		w.tasks[roles.Feature] = append(w.tasks[roles.Feature], w.newID(), w.newID(), w.newID(), w.newID(), w.newID())
	case outcome == Proposed:
		w.tasks[roles.Bugfix] = append(w.tasks[roles.Bugfix], w.newID())
	}
	if outcome == Proposed && tick.Inbox == w.inbox {
		w.inbox = ""
	}
	if tick.Request != "" && (outcome == Changed || outcome == Proposed) {
		w.finished[tick.Request]++
	}
}

func TestASimulatedWeek(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	// The clocks skip the end of the quiet hours in the first of these weeks, and repeat their start in the second.
	for _, start := range []time.Time{time.Date(2027, 3, 10, 18, 0, 0, 0, zone), time.Date(2027, 11, 3, 18, 0, 0, 0, zone)} {
		for seed := range uint64(5) {
			t.Run(fmt.Sprint(start.Month(), seed), func(t *testing.T) { simulate(t, start, seed) })
		}
	}
}

func simulate(t *testing.T, start time.Time, seed uint64) {
	const day, prompts = 24 * time.Hour, 40
	w := &week{
		t: t, random: rand.New(rand.NewPCG(seed, 1)), state: new(State), rules: rulesFor(t), caps: budget.Default(), now: start,
		tasks: map[string][]string{}, spent: map[string]float64{}, landed: map[string]int{}, starts: map[string][]time.Time{},
		served: map[string]string{}, finished: map[string]int{},
	}
	w.caps.Roles = map[string]float64{roles.Feature: 25, "qa": 1}
	w.rules.QuietHours, w.rules.role("perf").Quiet = span(t, "01:00-02:30"), span(t, "20:00-06:00")
	w.rules.role(roles.Feature).Instances, w.rules.role(roles.Bugfix).Instances = 4, 2
	w.state.Open(start, 0)
	for i := range 7 {
		from := start.Add(time.Duration(i)*day + w.upTo(day))
		w.outages = append(w.outages, [2]time.Time{from, from.Add(time.Hour + w.upTo(2*time.Hour))})
		w.at(start.Add(time.Duration(i)*day), func() { w.inbox = w.newID() })
	}
	for range prompts {
		w.at(start.Add(w.upTo(5*day)), func() {
			role := []string{roles.Director, roles.Director, roles.Feature, "readme"}[w.random.IntN(4)]
			w.state.Enqueue(api.NewRequest{Role: role, Text: "x", At: w.now.Add(w.upTo(6*time.Hour) - 3*time.Hour)}, w.now)
		})
	}
	end := start.Add(7 * day)
	w.run(end)

	if w.now.Before(end) || w.refusals == 0 || w.outageHit == 0 || len(w.rules.Roles) < 15 {
		t.Fatalf("the week ended at %s, with %d refusals by a cap and %d runs in an outage", w.now, w.refusals, w.outageHit)
	}
	for i := 1; i <= prompts; i++ {
		if id := fmt.Sprint("p", i); w.finished[id] != 1 || w.state.Request(id) != nil {
			t.Errorf("prompt %s was carried out %d times; in the queue: %v", id, w.finished[id], w.state.Request(id))
		}
	}
	for _, role := range w.rules.Roles {
		last := start
		for _, at := range append(w.starts[role.Name], end) {
			if gap := at.Sub(last); gap > 3*day {
				t.Errorf("%s starved for %s from %s", role.Name, gap, last)
			}
			last = at
		}
	}
}
