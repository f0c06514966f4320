package dispatch

import (
	"context"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"muster/detect"
	"muster/fault"
	"muster/internal/testkit"
	"muster/panes"
	"muster/panes/keeper"
)

func TestMain(m *testing.M) {
	if slices.Equal(os.Args[1:], []string{"keeper"}) {
		if keeper.Serve() != nil {
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

// The fake agent as a user would declare it: with a command alone, or with rules too.
var (
	bare  = detect.Kind{Name: "fake"}
	ruled = detect.Kind{
		Name:     "fake",
		Composer: detect.Composer{Top: "^──", Prompt: "^❯", Bottom: "^──"},
		Rules:    []detect.Rule{{Status: detect.Working, Region: detect.Footer, Match: "esc to interrupt"}},
		Hooks:    detect.Hooks{Events: map[string]detect.Moment{"Submit": detect.OnSubmit, "Stop": detect.OnStop}},
	}
)

func eachKind(t *testing.T, test func(*testing.T, detect.Kind)) {
	t.Parallel()
	for name, kind := range map[string]detect.Kind{"bare": bare, "ruled": ruled} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, kind)
		})
	}
}

// rig is an Agent that follows a program on a real pty.
type rig struct {
	*Agent
	tb   testing.TB
	ctx  context.Context
	kind detect.Kind
	pane *panes.Pane
	fake *testkit.Fake

	storeMu sync.Mutex
	stored  [][]byte
	saveErr error
	// onSync, if set, stands in for the disk.
	onSync func() error
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantCode(tb testing.TB, err error, code fault.Code) {
	tb.Helper()
	if !fault.Is(err, code) {
		tb.Fatalf("got %v, want %s", err, code)
	}
}

func startPane(tb testing.TB, spec panes.Spec) *panes.Pane {
	tb.Helper()
	dir, err := os.MkdirTemp("", "keeper") // short enough for a socket
	must(tb, err)
	tb.Cleanup(func() { must(tb, os.RemoveAll(dir)) })
	self, err := os.Executable()
	must(tb, err)
	host, err := panes.Connect(panes.HostConfig{Dir: dir, Keeper: []string{self, "keeper"}, Server: []string{"false"}})
	must(tb, err)
	tb.Cleanup(func() { must(tb, host.Shutdown()) })
	spec.ID = "p1"
	pane, err := host.Start(spec)
	must(tb, err)
	return pane
}

func run(tb testing.TB, kind detect.Kind, argv ...string) *rig {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), testkit.Patience)
	tb.Cleanup(cancel)
	r := &rig{tb: tb, ctx: ctx, kind: kind}
	r.pane = startPane(tb, panes.Spec{Argv: argv, Dir: tb.TempDir(), Env: []string{"PATH=/usr/bin:/bin"}})
	r.resume(nil)
	return r
}

func launch(tb testing.TB, kind detect.Kind, flags ...string) *rig {
	tb.Helper()
	fake := testkit.NewFake(tb, flags...)
	r := run(tb, kind, fake.Command...)
	r.fake = fake
	return r
}

func ready(tb testing.TB, kind detect.Kind, flags ...string) *rig {
	tb.Helper()
	r := launch(tb, kind, flags...)
	must(tb, r.Ready(r.ctx))
	return r
}

// resume follows the pane as a new server would.
func (r *rig) resume(saved []byte) {
	r.Agent = Follow(r.pane, Options{Kind: r.kind, Saved: saved, Save: func(blob []byte) error {
		r.storeMu.Lock()
		defer r.storeMu.Unlock()
		if r.saveErr == nil {
			r.stored = append(r.stored, blob)
		}
		return r.saveErr
	}, Sync: func() error {
		if r.onSync == nil {
			return nil
		}
		return r.onSync()
	}})
	r.tb.Cleanup(r.Close)
}

func (r *rig) saves() [][]byte {
	r.storeMu.Lock()
	defer r.storeMu.Unlock()
	return slices.Clone(r.stored)
}

func (r *rig) send(p Prompt) Turn {
	r.tb.Helper()
	turn, err := r.Prompt(r.ctx, p)
	must(r.tb, err)
	return turn
}

func (r *rig) refused(text string, code fault.Code) {
	r.tb.Helper()
	_, err := r.Prompt(r.ctx, Prompt{Text: text})
	wantCode(r.tb, err, code)
}

func (r *rig) settles(turn Turn, outcome detect.Outcome) Snapshot {
	r.tb.Helper()
	s, err := r.Wait(r.ctx, Until{Turn: turn.ID})
	must(r.tb, err)
	if s.LastTurn != (Turn{ID: turn.ID, Outcome: outcome}) {
		r.tb.Fatalf("got %+v, want turn %s %s\n%s", s, turn.ID, outcome, r.Explain())
	}
	return s
}

// staysOpen checks that a wait on the turn runs into its bound.
func (r *rig) staysOpen(turn Turn, bound time.Duration) {
	r.tb.Helper()
	ctx, cancel := context.WithTimeout(r.ctx, bound)
	defer cancel()
	_, err := r.Wait(ctx, Until{Turn: turn.ID})
	wantCode(r.tb, err, fault.Timeout)
}

func (r *rig) reaches(status detect.Status) Snapshot {
	r.tb.Helper()
	s, err := r.Wait(r.ctx, Until{Statuses: []detect.Status{status}})
	must(r.tb, err)
	return s
}

func (r *rig) press(keys string) {
	r.tb.Helper()
	must(r.tb, r.Type([]byte(keys)))
}

// gate returns a step that keeps a turn working, and what lets it go on.
func (r *rig) gate() (step string, open func()) {
	file := r.tb.TempDir() + "/open"
	return "[[sh until test -e " + file + "; do sleep 0.02; done]]", func() { must(r.tb, os.WriteFile(file, nil, 0o600)) }
}

// submitted checks every prompt that the fake has taken, less muster's shaping.
func (r *rig) submitted(want ...string) {
	r.tb.Helper()
	got := r.fake.Prompts()
	for i, prompt := range got {
		if id := taggedTurn(prompt); id != "" {
			got[i] = prompt[len(tag(id))+1 : len(prompt)-1]
		}
	}
	if !slices.Equal(got, want) {
		r.tb.Fatalf("the agent took %.200q, want %.200q", got, want)
	}
}
