package tui

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/detect"
	"muster/internal/api"
	"muster/internal/base/duration"
	"muster/internal/board/task"
	"muster/internal/ui/tui/composer"
)

func TestPersonIsToldOnceOfWhatIsOutOfSight(t *testing.T) {
	r := newRig(t, 80, 24)
	told := func(change func(*api.Overview)) string {
		next := overview()
		change(&next)
		r.raw = ""
		r.setOverview(next)
		r.settle()
		return r.raw
	}
	unblock := func(o *api.Overview) { o.Agents[1].Status = detect.Working }
	blockInView := func(o *api.Overview) { o.Agents[0].Status = detect.Blocked }
	if got := told(blockInView) + told(unblock); got != "" {
		t.Errorf("old news, or an agent in view, gave %q", got)
	}
	if got := told(func(*api.Overview) {}); got != "\a\x1b]9;muster: Drop the old index — blocked · permission\x1b\\" {
		t.Errorf("a block gave %q", got)
	}
	r.press("\x1b[O")
	if got := told(blockInView); !strings.Contains(got, "Stream the") {
		t.Errorf("with the window in the background, a block gave %q", got)
	}
}

func TestAnsweringAnAgentsFirstDialogHandsItBack(t *testing.T) {
	for delivered, want := range []bool{true, false} {
		r, next := newRig(t, 80, 24), overview()
		next.Work[0].Run.Delivered, next.Agents[0].Status = delivered, detect.Blocked
		handedBack := func() bool {
			r.setOverview(next)
			return slices.ContainsFunc(r.Frames, func(f api.Frame) bool { return strings.Contains(string(f.Body), string(api.HandBack)) })
		}
		if opened, still := handedBack(), handedBack(); opened || still {
			t.Error("it was handed back with its dialog open")
		}
		if next.Agents[0].Status = detect.Idle; handedBack() != want {
			t.Errorf("after %d briefings, handing back was not %v", delivered, want)
		}
	}
}

func TestFleetIsStoppedAsTheKeysSay(t *testing.T) {
	for input, want := range map[string]api.FleetControlRequest{
		"Sy": {Action: api.Stop}, "Sa": {Action: api.Abort}, "Sr": {Action: api.Retire}, "jjcn": {},
		"jjcy": {Action: api.Abort, Role: "feature"}, "jjjxy": {Action: api.Retire, Role: "plan"},
	} {
		r, server := newRig(t, 80, 24), cannedServer()
		got := listen(server, api.FleetControl)
		r.Client = clientOf(server)
		if r.press("\x02F" + input); *got != want {
			t.Errorf("%s asked for %+v", input, *got)
		}
	}
}

func TestFleetStartsWithinTheLimitsTyped(t *testing.T) {
	for input, want := range map[string]api.FleetStartRequest{
		"":                {Remember: true, Options: api.Options{Land: task.LandAsk}},
		"l\t1h30m\t$12.5": {Remember: true, For: duration.Duration(90 * time.Minute), Options: api.Options{Land: task.LandMerge, Budget: 12.5}},
		"\t8":             {}, "\tsoon": {}, "\t\t0": {}, "\t\tNaN": {}, "\t\tinf": {},
	} {
		r, server := newRig(t, 80, 24), cannedServer()
		answer(server, api.FleetStatus, api.Fleet{State: api.FleetOff})
		got := listen(server, api.FleetStart)
		r.Client = clientOf(server)
		if r.press("\x02Fs" + input + "\r"); !reflect.DeepEqual(*got, want) || r.Notice.Failed != (want.Land == "") {
			t.Errorf("%q asked for %+v, and said %q", input, *got, r.Notice.Text)
		}
	}
}

func TestBoardDispatchesWithTheOptionsChosen(t *testing.T) {
	r, server := newRig(t, 80, 24), cannedServer()
	answer(server, api.TaskList, api.Tasks{Statuses: task.Flow{}.Statuses(), Tasks: []task.Task{{ID: "t8", Status: task.Planned}, {ID: "t9", Status: task.Planned}}})
	got := listen(server, api.WorkStart)
	r.Client = clientOf(server)
	r.press("\x02bDll\tl\tll\t6\r")
	want := api.WorkRequest{Tasks: []string{"t8", "t9"}, Options: api.Options{Agent: "codex", Permissions: "work", Land: task.LandMerge, Parallel: 6, Attended: true}}
	if !reflect.DeepEqual(*got, want) {
		t.Errorf("it asked for %+v", *got)
	}
}

// listen returns where an operation's last request will be.
func listen[Req, Res any](r *api.Router, op api.Op[Req, Res]) *Req {
	got := new(Req)
	api.Handle(r, op, func(_ context.Context, _ api.Caller, req Req) (none Res, _ error) {
		*got = req
		return none, nil
	})
	return got
}

func TestFullPermissionsAreNotKeptForTheNextTask(t *testing.T) {
	for presses, want := range map[string]string{"l": "● work", "ll": "● ask"} {
		r := newRig(t, 80, 24)
		if r.press("\x02a\t\t\t" + presses + "\x03\x02a"); !strings.Contains(r.terminal.Visible(), want) {
			t.Errorf("after %s, the form lacks %q:\n%s", presses, want, r.terminal.Visible())
		}
	}
}

func TestGridStopsFollowingOnceItIsClosed(t *testing.T) {
	r, server, asked := newRig(t, 80, 24), new(api.Router), make(chan context.Context, 2)
	api.Handle(server, api.PaneWatch, func(ctx context.Context, _ api.Caller, _ api.PictureRequest) (api.Picture, error) {
		asked <- ctx
		<-ctx.Done()
		return api.Picture{}, ctx.Err()
	})
	r.Client = clientOf(server)
	r.keys.named("grid").run(r.session)
	r.stale = true
	r.frame()
	if len(r.Commands) != 2 {
		t.Fatalf("%d calls follow two agents", len(r.Commands))
	}
	for _, command := range r.Commands {
		go command()
	}
	first, second := <-asked, <-asked
	r.Commands = nil
	r.press("\x02c")
	<-first.Done()
	<-second.Done()
}

func TestQuestionStaysInViewWhileItIsAnswered(t *testing.T) {
	r, work := newRig(t, 80, 24), overview().Work[2]
	work.Hold, work.Note = task.Question, "Eight characters, or twelve?"
	composer.Feedback(&r.Host, &r.drafts, work)
	if r.press("Twelve"); !strings.Contains(r.terminal.Visible(), work.Note) {
		t.Errorf("the screen is:\n%s", r.terminal.Visible())
	}
}
