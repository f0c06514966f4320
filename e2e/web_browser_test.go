package e2e

import (
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"muster/internal/board/task"
	"muster/internal/testkit/sandbox"
)

// markup would show an image, were it ever taken for HTML.
const markup = `<img src=x onerror=alert(1)>`

func TestWebInChromium(t *testing.T) {
	t.Parallel()
	browser := startChromium(t)
	for name, scenario := range map[string]func(*testing.T, *sandbox.Sandbox, tab){"board": boardInBrowser, "run": runInBrowser, "fleet": fleetInBrowser} {
		t.Run(name, func(t *testing.T) {
			s := sandbox.New(t, sandbox.WithSettings(`check = "test -e README.md"`))
			scenario(t, s, openTab(browser, t, openDashboard(t, s, "web", "--port", "0")))
		})
	}
}

func boardInBrowser(t *testing.T, s *sandbox.Sandbox, b tab) {
	b.is("location.search + document.cookie", "")
	b.visit("/board")
	b.click("[data-opens=new-epic]")
	b.press("#new-epic [name=title]", "Launch\r")
	b.shows("#epics", "Launch")
	b.click("[data-opens=new-task]")
	b.press("#new-task [name=title]", "First")
	b.press("#new-task [name=after]", "t9\r")
	b.shows("#new-task .notice", "t9")
	b.press("#new-task [name=after]", kb.Backspace+kb.Backspace+"\r")
	b.shows("#column-planned #card-t1", "First")
	b.shows("#next", "muster run --task t1")

	b.do(chromedp.DragAndDrop(chromedp.CSS("#card-t1 .id"), chromedp.CSS("#column-icebox")))
	b.shows("#column-icebox #card-t1", "First")
	b.do(chromedp.DragAndDrop(chromedp.CSS("#card-t1 .id"), chromedp.CSS("#column-review")))
	b.shows("#toast", "cannot move from icebox")
	b.press("#card-t1 .title", kb.ArrowRight, chromedp.KeyModifiers(chromedp.ModifierShift))
	b.shows("#column-planned #card-t1 .title:focus", "First")

	// What is being typed outlasts updates, even one that moves its card.
	b.press("#card-t1 .title", "eRen")
	s.JSON("task", "add", markup).OK()
	s.JSON("task", "move", "t1", "icebox").OK()
	b.shows("#card-t2", markup)
	b.shows("#column-icebox #card-t1 textarea:focus", "")
	b.do(chromedp.KeyEvent("amed\r"))
	b.shows("#card-t1 .title:focus", "Renamed")
	b.do(chromedp.KeyEvent("eSecond thoughts"))
	b.click("#card-t1 [data-card=rename]")
	b.shows("#card-t1 .title:focus", "Renamed")
	b.do(chromedp.KeyEvent("m"))
	b.click("#move [value=planned]")
	b.shows("#column-planned #card-t1", "Renamed")

	// So does a drag: the page stands still until it ends.
	b.eval(`document.getElementById("card-t2").dispatchEvent(new DragEvent("dragstart", {bubbles: true, dataTransfer: new DataTransfer()}))`)
	b.shows("#column-active.welcoming", "")
	s.JSON("task", "move", "t2", "icebox").OK()
	b.eval(`import("/static/live.js").then(live => live.refresh()).then(() => window.refreshed = true)`)
	b.is("window.refreshed", "true")
	b.shows("#column-planned #card-t2.dragged", "")
	b.eval(`document.getElementById("card-t2").dispatchEvent(new DragEvent("dragend", {bubbles: true}))`)
	b.shows("#column-icebox #card-t2", "")
	b.audit()

	// Saving one field does not undo another's edit of a second.
	b.visit("/tasks/t1")
	b.click("#edit summary")
	b.press("#edit [name=steps]", "Draft\rPolish")
	b.press("#edit [name=after]", "t2")
	s.JSON("task", "edit", "t1", "--body", "From elsewhere").OK()
	b.shows("#about", "From elsewhere")
	b.click("#edit .primary")
	b.shows("#prerequisites", markup)
	b.click("#step-2 [type=checkbox]")
	b.shows("#steps", "1 of 2 done")
	got := taskOf(s, "t1").Task
	if got.Description != "From elsewhere" || !slices.Equal(got.Steps, []task.Step{{Text: "Draft"}, {Text: "Polish", Done: true}}) {
		t.Errorf("the task is %+v", got)
	}
	b.audit()
}

func runInBrowser(t *testing.T, s *sandbox.Sandbox, b tab) {
	s.JSON("task", "add", "Greet "+markup, "--body", sandbox.Script("turn=1",
		"say "+markup, untilFile(s, "go"), "write hello.html "+markup, "commit Greet", "finish done Wrote "+markup,
	)+sandbox.Script("turn=2", "write more.txt Second thoughts", "commit More", "finish done Wrote more")).OK()
	b.visit("/tasks/t1")
	b.click("#actions .primary")
	b.visit("/")
	b.shows("#group-working .screen", markup)
	b.audit()
	agent := "/agents/" + taskOf(s, "t1").Runs[0].Name
	s.JSON("server", "restart").OK()
	s.Write(s.Root+"/go", "")
	b.shows("#group-idle .screen", "Wrote")
	b.shows("#parked", "ready")

	b.visit("/runs/r1")
	b.shows("#evidence", "test -e README.md")
	b.shows(".diff .add", markup)
	b.press("#feedback textarea", "More, please")
	b.click("#feedback button")
	b.shows(".diff .add", "Second thoughts")
	b.shows("#actions", "Land")

	b.emulate(360, 740, "dark")
	b.is("getComputedStyle(document.body).backgroundColor", "rgb(14, 15, 19)")
	for _, path := range slices.Concat(webPages, []string{agent, "/tasks/t1", "/runs/r1"}) {
		b.visit(path)
		b.audit()
	}
	b.click("#actions .primary")
	b.shows("#status", "done")
	b.shows(".diff .add", "Second thoughts")
	if got := s.Git("show", "main:hello.html"); got != markup {
		t.Errorf("main has %q", got)
	}

	b.visit("/settings")
	b.press("#value-parallel", kb.End+kb.Backspace+"7\r")
	b.shows("#toast", "Set parallel")
	if got := s.JSON("config", "get", "parallel").Field("value"); got != "7" {
		t.Errorf("parallel is %s", got)
	}
	b.stop()
	b.shows("#live", "offline")
}

func fleetInBrowser(t *testing.T, s *sandbox.Sandbox, b tab) {
	b.visit("/")
	b.shows("#spend", "$0.00 of $")
	b.press("#director textarea", "Half a ")
	s.JSON("run", "Drop the table"+sandbox.Script("turn=1", "finish question May I delete the production data?")).Exits(4)
	b.shows("#questions", "production data")
	b.do(chromedp.KeyEvent("thought"))
	b.click("#director .primary")
	b.shows("#director .queue", "Half a thought")
	b.is(`document.querySelector("#director textarea").value`, "")
	b.click("#director .queue button")
	b.is(`document.querySelector("#director .queue")`, "null")

	b.press("#questions [name=text]", "No, keep it\r")
	b.is(`document.getElementById("questions")`, "null")
	b.shows("#parked", "ready")

	b.click("#start .primary")
	b.shows("#fleet-state", "running")
	b.click("#control [value=pause]")
	b.shows("#fleet-state", "paused")
	if state := s.JSON("fleet", "status").Field("fleet.state"); state != "paused" {
		t.Errorf("the fleet is %s", state)
	}
	b.audit()
}
