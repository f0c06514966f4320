package schedule

import (
	"slices"
	"testing"
	"time"

	"muster/internal/api"
	"muster/internal/base/duration"
	"muster/internal/base/hours"
	"muster/internal/config"
	"muster/roles"
)

// rulesFor are the default settings with every built-in role, of which only those named are on; with none, all are.
func rulesFor(t *testing.T, enabled ...string) Rules {
	t.Helper()
	settings, err := config.Load(config.Sources{})
	catalog, loadErr := roles.Load(t.TempDir())
	if err != nil || loadErr != nil {
		t.Fatal(err, loadErr)
	}
	rules := Rules{Fleet: settings.Fleet, Slots: settings.Parallel}
	for _, role := range catalog.Fleet() {
		rules.Roles = append(rules.Roles, Role{Role: role, Instances: 1, Enabled: len(enabled) == 0 || slices.Contains(enabled, role.Name)})
	}
	return rules
}

func (r Rules) role(name string) *Role {
	return &r.Roles[slices.IndexFunc(r.Roles, func(role Role) bool { return role.Name == name })]
}

func span(t *testing.T, text string) (s hours.Span) {
	t.Helper()
	if err := s.UnmarshalText([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return s
}

type bench struct {
	*State
	t     *testing.T
	rules Rules
	world World
	now   time.Time
}

func newBench(t *testing.T, enabled ...string) *bench {
	b := &bench{new(State), t, rulesFor(t, enabled...), World{Admit: func(string) (string, time.Time) { return "", time.Time{} }}, time.Date(2027, 5, 3, 9, 0, 0, 0, time.UTC)}
	b.Open(b.now, 0)
	return b
}

func (b *bench) decide() Decision {
	b.Advance(b.now)
	return Decide(b.State, b.rules, b.world, b.now)
}

// tick waits for the next tick to start, ends it at once, and returns how long the wait was.
func (b *bench) tick(outcome Outcome) (waited time.Duration, alarm bool) {
	b.t.Helper()
	began, d := b.now, b.decide()
	for ; len(d.Start) == 0; d = b.decide() {
		if d.Next.IsZero() {
			b.t.Fatalf("nothing will ever start: %+v", d.Verdicts)
		}
		b.now = d.Next
	}
	tick := d.Start[0]
	if tick.Task == "" {
		tick.Task = "hidden"
	}
	b.Begin(tick, b.now)
	return b.now.Sub(began), b.Settle(tick.Task, outcome, "", b.rules, b.now)
}

func (b *bench) control(action api.FleetAction, role string, length time.Duration) {
	b.t.Helper()
	if err := b.Control(api.FleetControlRequest{Action: action, Role: role, For: duration.Duration(length)}, b.rules, b.now); err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) wantStarts(want ...string) {
	b.t.Helper()
	var got []string
	d := b.decide()
	for _, tick := range d.Start {
		got = append(got, tick.Role)
	}
	if !slices.Equal(got, want) {
		b.t.Errorf("%v start, want %v; %+v", got, want, d.Verdicts)
	}
}

func TestAnOutageDoesNotLookLikeAQuietFleet(t *testing.T) {
	const s, m = time.Second, time.Minute
	for _, c := range []struct {
		outcome Outcome
		state   api.RoleState
		rests   []time.Duration
	}{
		{Idle, api.RoleIdle, []time.Duration{2 * m, 4 * m, 8 * m, 16 * m, 32 * m, 60 * m, 60 * m}},
		{Errored, api.RoleFailing, []time.Duration{30 * s, m, 2 * m, 4 * m, 8 * m, 10 * m, 10 * m}},
	} {
		b := newBench(t, roles.Plan)
		b.rules.ErrorStreak = 100
		b.tick(c.outcome)
		for i, want := range c.rests {
			if state := b.decide().Verdicts[roles.Plan].State; state != c.state {
				t.Errorf("the role is %s, want %s", state, c.state)
			}
			if got, _ := b.tick(c.outcome); got != want {
				t.Errorf("rest %d as %s is %s, want %s", i+1, c.state, got, want)
			}
		}
	}
}

func TestAStreakOfErrorsPausesAndAlarms(t *testing.T) {
	b := newBench(t, roles.Plan)
	for i := 1; i <= 5; i++ {
		if _, alarm := b.tick(Errored); alarm != (i == 5) {
			t.Errorf("the alarm at error %d is %v", i, alarm)
		}
	}
	if state := b.decide().Verdicts[roles.Plan].State; state != api.RolePaused {
		t.Errorf("the role is %s", state)
	}
	if waited, _ := b.tick(Proposed); waited != time.Hour || b.Of(roles.Plan).Errors != 0 {
		t.Errorf("it waited %s, and has %d errors", waited, b.Of(roles.Plan).Errors)
	}
}

func TestATaskThatAlwaysBreaksIsGivenUpAndBlocksNoOther(t *testing.T) {
	b := newBench(t, roles.Feature)
	b.world.Tasks = map[string][]string{roles.Feature: {"t1", "t2"}}
	for range suspectErrors {
		b.tick(Errored)
	}
	if b.tick(Changed); b.Of(roles.Feature).LastTask != "t2" {
		t.Fatal("t2 is still behind t1")
	}
	b.world.Tasks = nil
	for range MaxErrors - suspectErrors {
		b.tick(Errored)
	}
	if len(b.Ticks) > 0 {
		t.Errorf("still tried: %+v", b.Ticks)
	}
}

func TestAMovedBaseEndsIdleRestsOnly(t *testing.T) {
	b := newBench(t, roles.Plan)
	for range 5 {
		b.tick(Idle)
	}
	b.SeeBase("new")
	if waited, _ := b.tick(Errored); waited != 2*time.Minute {
		t.Errorf("it waited %s, and not just its interval", waited)
	}
	b.SeeBase("newer")
	b.wantStarts()
}

func TestBacklogComesFirstAndUpkeepHasAQuota(t *testing.T) {
	b := newBench(t, roles.Feature, "clean")
	b.rules.Slots, b.rules.role("clean").Interval = 1, 0
	b.world.Tasks = map[string][]string{roles.Feature: {"t1"}}
	b.wantStarts(roles.Feature)
	b.tick(Changed)

	b.world.Tasks, b.world.New, b.world.Done = nil, true, 4
	b.wantStarts()
	b.world.Done = 5
	for i := range 12 + 2 {
		if waited, _ := b.tick(Changed); waited != 0 {
			t.Fatalf("upkeep landing %d waited", i+1)
		}
	}
	if waited, _ := b.tick(Changed); waited != 15*time.Hour {
		t.Errorf("over its quota it waited %s, and not until midnight", waited)
	}
}

func TestTheDirectorGoesFirstEvenInQuietHours(t *testing.T) {
	b := newBench(t, roles.Director, roles.Feature, roles.Bugfix)
	b.rules.Slots, b.rules.role(roles.Feature).Instances = 3, 8
	b.world.Tasks = map[string][]string{roles.Feature: {"t1", "t2", "t3"}, roles.Bugfix: {"t4"}}
	b.Enqueue(api.NewRequest{Role: roles.Director, Text: "x"}, b.now)
	b.wantStarts(roles.Director, roles.Feature, roles.Bugfix, roles.Feature)
	b.rules.QuietHours = span(t, "08:00-10:00")
	b.wantStarts(roles.Director)
}

func TestControls(t *testing.T) {
	b := newBench(t, "clean")
	b.tick(Idle)
	b.control(api.Wake, "clean", time.Minute)
	if waited, _ := b.tick(Idle); waited != time.Minute {
		t.Errorf("woken after %s", waited)
	}
	b.control(api.Wake, "", 0)
	b.control(api.Pause, "", time.Hour)
	if waited, _ := b.tick(Idle); waited != time.Hour {
		t.Errorf("paused for %s", waited)
	}
	b.now = b.now.Add(24 * time.Hour)
	b.control(api.Stop, "clean", 0)
	b.wantStarts()
	b.Open(b.now, 0)
	b.wantStarts("clean")
	b.control(api.Retire, "clean", 0)
	b.Open(b.now, 0)
	b.control(api.Resume, "", 0)
	b.wantStarts()
	b.control(api.Resume, "clean", 0)
	b.wantStarts("clean")
	b.Spell.Until = b.now
	b.wantStarts()
}
