package tui

import (
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"muster/detect"
	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/spend/budget"
	"muster/internal/store/record"
	"muster/internal/ui/tui/tty"
	"muster/internal/ui/tui/ui"
	"muster/internal/work/question"
	"muster/panes/layout"
	"muster/panes/screen"
)

var update = flag.Bool("update", false, "rewrite the golden frames")

// hostile would set the title, if it reached a terminal.
const hostile = "\x1b]2;owned\a"

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func overview() api.Overview {
	run := func(n int, kind string, outcome record.Outcome) *record.Run {
		return &record.Run{
			ID: fmt.Sprint("r", n), Task: fmt.Sprint("t", n), Agent: kind, Branch: fmt.Sprint("muster/t", n), Outcome: outcome,
			Turn: 1, Delivered: 1, Started: noon.Add(-time.Duration(n) * 7 * time.Minute),
		}
	}
	done := run(3, "pi", record.Done)
	done.Ended, done.Summary = noon.Add(-time.Minute), "The parser takes quoted fields."+hostile
	return api.Overview{
		Agents: []api.Agent{
			{Name: "r1", Run: "r1", Task: "t1", PaneID: "w2:p1", Kind: "claude", Status: detect.Working},
			{Name: "r2", Run: "r2", Task: "t2", PaneID: "w3:p1", Kind: "codex", Status: detect.Blocked, Reason: detect.Permission},
		},
		Work: []api.Work{
			{Task: "t1", Title: "Stream the 한글 export", Status: task.Active, Phase: api.Working, Run: run(1, "claude", record.Running)},
			{Task: "t2", Title: "Drop the old index", Status: task.Active, Phase: api.Working, Run: run(2, "codex", record.Blocked)},
			{Task: "t3", Title: "Parse quotes", Status: task.Ready, Phase: api.Parked, Run: done},
			{Task: "t4", Title: "Document it" + hostile, Status: task.Planned, Phase: api.Queued},
		},
	}
}

func answer[Req, Res any](r *api.Router, op api.Op[Req, Res], res Res) {
	api.Handle(r, op, func(context.Context, api.Caller, Req) (Res, error) { return res, nil })
}

func clientOf(r *api.Router) *api.Client {
	return &api.Client{Dial: func(context.Context) (net.Conn, error) {
		near, far := net.Pipe()
		go r.Serve(context.Background(), far)
		return near, nil
	}}
}

func cannedServer() *api.Router {
	r, work := new(api.Router), overview().Work
	list := api.Tasks{Statuses: task.Flow{}.Statuses()}
	for _, w := range work {
		list.Tasks = append(list.Tasks, task.Task{ID: w.Task, Title: w.Title, Status: w.Status, Epic: "e1", Branch: "muster/" + w.Task, Base: "main"})
	}
	list.Tasks[3].After = task.IDs{"t1", "t3"}
	answer(r, api.TaskList, list)
	answer(r, api.EpicList, api.Epics{Epics: []task.Epic{{ID: "e1", Title: "CSV export", Tasks: 4}}})
	answerForFleet(r)
	answerForProjects(r)
	answer(r, api.RunSeen, api.None{})
	answer(r, api.TaskShow, api.TaskDetail{Task: list.Tasks[2], Work: work[2], Evidence: []record.Evidence{
		{Gate: "check", Command: "go test ./...", Commit: "1111111111", Verdict: record.Fail, Exit: 1, Output: "superseded"},
		{Gate: "check", Command: "go test ./...", Commit: "0123456789", Verdict: record.Pass, Output: "ok  csv" + hostile},
	}})
	answer(r, api.WorkDiff, api.Diff{
		Files: []api.FileStat{{Path: "csv/parse.go", Status: "M", Added: 2, Deleted: 1}},
		Patch: "diff --git a/csv/parse.go b/csv/parse.go\n@@ -10,2 +10,3 @@ func parse(line string) {\n \tvar fields []string\n-\tsplit(line)\n+\tsplitQuoted(line)\n+\t// " + hostile + "\n",
	})
	return r
}

func answerForFleet(r *api.Router) {
	answer(r, api.FleetStatus, api.Fleet{
		State: api.FleetRunning, Land: task.LandMerge, Until: noon.Add(5 * time.Hour),
		Requests: []api.Request{{ID: "p1", NewRequest: api.NewRequest{Text: "Export dates too" + hostile + "\nin UTC"}}},
		Roles: []api.Role{
			{Name: "feature", Enabled: true, State: api.RoleWorking, Tasks: []string{"t1"}},
			{Name: "plan", Enabled: true, State: api.RoleWaiting, Note: "it found nothing to do", Next: noon.Add(time.Hour)},
			{Name: "bugfix", Enabled: true, State: api.RolePaused, Note: "lunch"},
			{Name: "perf", State: api.RoleOff},
		},
		Summary: &api.FleetSummary{Started: noon.Add(-time.Hour), Landed: []api.Landing{{Task: "t9", Title: "Add a header row", Role: "feature", Commit: "0123456789"}}},
	})
	answer(r, api.SpendToday, api.Spend{Daily: budget.Gauge{Kind: budget.Daily, Cap: 50, Spent: record.Usage{USD: 41, Unmetered: 1}, Share: 0.82}})
	answer(r, api.QuestionList, api.Questions{Questions: []question.Question{{ID: 1, Text: "May I drop the old index?", Details: "Nothing reads it." + hostile, Task: "t2", Holds: true}}})
}

func answerForProjects(r *api.Router) {
	here, now := api.Server{Socket: "shop.sock"}, overview()
	answer(r, api.ServerStatus, here)
	answer(r, api.ProjectList, api.Projects{Projects: []api.Project{
		{Name: "blog", Dir: "/src/blog", Working: 2, Agents: now.Agents[1:], Tasks: now.Work[2:3]},
		{Name: "shop", Dir: "/src/shop", Server: here},
		{Name: "wiki" + hostile, Dir: "/src/wiki", Problem: "it is too old"},
	}})
}

// rig is a session with a canned server behind it and an emulator in front.
type rig struct {
	*session
	t        *testing.T
	painter  tty.Painter
	terminal *screen.Screen
	raw      string
}

func newRig(t *testing.T, width, height int) *rig {
	s, err := newSession(t.Context(), clientOf(cannedServer()), Options{ClientAt: func(string) *api.Client { return nil }}, colorprofile.TrueColor)
	if err != nil {
		t.Fatal(err)
	}
	s.Now = func() time.Time { return noon }
	s.alarm.due = noon // so that no real timer is asked for
	s.resize(width, height)
	s.attached(api.Attached{Project: "shop", Repository: true, Remote: true, Kinds: []string{"claude", "codex", "pi"}})
	area, tree := s.area(), layout.New("w2:p1")
	area.X, area.Y = 0, 0
	tree.Split("w2:p1", "w2:p2", layout.Down)
	tree.Split("w2:p2", "w2:p3", layout.Right)
	scene := api.Scene{Workspace: "w2", Tab: "w2:t1", Focus: "w2:p1", Borders: tree.Borders(area), Holding: true, Workspaces: []api.WorkspaceOutline{
		{ID: "w1", Label: "shop", Tabs: []api.TabOutline{{Label: "sh", Panes: []api.PaneOutline{{ID: "w1:p1", Label: "sh"}}}}},
		{ID: "w2", Task: "t3", Tabs: []api.TabOutline{{ID: "w2:t1", Label: "claude"}, {Label: "vim"}}},
	}}
	var paint api.Paint
	for i, id := range tree.Panes() {
		scene.Panes = append(scene.Panes, api.ShownPane{PaneOutline: api.PaneOutline{ID: id, Label: "sh"}, Rect: tree.Rects(area)[id]})
		paint.Rows = append(paint.Rows, api.Row{Pane: i, Text: ansi.Truncate("the text of "+id, scene.Panes[i].Rect.Width, "")})
	}
	s.setScene(scene)
	s.stage.paint(paint)
	s.setOverview(overview())
	r := &rig{session: s, t: t, terminal: screen.New(screen.Options{Cols: width, Rows: height})}
	_, _ = r.terminal.Write([]byte("\x1b[?7l"))
	r.settle()
	return r
}

// settle does the loop's part until nothing is left to do.
func (r *rig) settle() {
	for {
		if r.catchUp.action != nil {
			r.caughtUp(r.catchUp.count)
		}
		_, _ = r.terminal.Write(r.painter.Append(nil, r.frame()))
		commands := r.Commands
		if r.raw, r.Effects = r.raw+r.Raw, (ui.Effects{}); len(commands) == 0 {
			return
		}
		for _, command := range commands {
			r.deliver(command())
		}
	}
}

func (r *rig) press(input string) {
	for _, event := range new(tty.Decoder).Feed([]byte(input)) {
		r.input(event)
		r.settle()
	}
}

var views = map[string]string{
	"panes": "", "prefix": "\x02", "help": "\x02?", "sidebar": "\x02s ", "composer": "\x02aAdd a flag\nand test it\t\x1b[C ",
	"palette": "\x02fpar", "review": "\x02r", "land": "\x02rL", "board": "\x02b", "rename": "\x02,",
	"fleet": "\x02F", "fleet-stop": "\x02FS", "answer": "\x02F\r\x1b[200~\ttabs\x1b[201~", "projects": "\x02P", "board-help": "\x02b\x02?", "palette-tmux": "\x02:kill-", "unbound": "\x02Q",
	"grid": "\x02g", "import": "\x02bi", "land-all": "\x02bA", "retire": "\x02Fjjx",
}

func TestGoldenFrames(t *testing.T) {
	for name, input := range views {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 80, 24)
			r.press(input)
			got, path := r.terminal.Visible()+"\n", filepath.Join("testdata", name+".txt")
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(path); err != nil || got != string(want) {
				t.Errorf("the frame differs from %s (%v); -update accepts it:\n%s", path, err, got)
			}
			if title := r.terminal.Title(); title != "" {
				t.Errorf("text set the terminal's title to %q", title)
			}
		})
	}
}

func TestEveryViewFitsAnySize(t *testing.T) {
	for name, input := range views {
		for _, size := range [][2]int{{1, 1}, {2, 40}, {100, 2}, {5, 5}, {30, 8}, {61, 4}, {200, 50}} {
			r := newRig(t, size[0], size[1])
			r.press(input + "\x1b[B\x1b[6~")
			for _, box := range r.frame().Boxes {
				for _, line := range box.Lines {
					if ansi.StringWidth(line) > box.Width {
						t.Errorf("%s at %v: %q is wider than %d", name, size, line, box.Width)
					}
				}
			}
		}
	}
}
