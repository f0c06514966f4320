package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"syscall"
	"testing"

	"muster/internal/api"
	"muster/internal/testkit/sandbox"
	"muster/internal/ui/web"
)

// dashboard is a running `muster web`, and a client that has its cookie.
type dashboard struct {
	t       testing.TB
	process *sandbox.Process
	// link has the token, and base no path.
	link, base string
	client     *http.Client
}

func openDashboard(t testing.TB, s *sandbox.Sandbox, args ...string) *dashboard {
	t.Helper()
	jar, _ := cookiejar.New(nil)
	d := &dashboard{t: t, process: s.Start(args...), client: &http.Client{Jar: jar}}
	s.Eventually("the dashboard's URL", func() bool { return strings.Contains(d.process.Output().Stdout, "\n") || d.process.Exited() })
	d.link, _, _ = strings.Cut(d.process.Output().Stdout, "\n")
	var query string
	if d.base, query, _ = strings.Cut(d.link, "/?"); !strings.HasPrefix(d.base, "http://127.0.0.1:") {
		t.Fatalf("the first line is no link to loopback:\n%s", d.process.Output())
	}
	d.get("/?"+query, http.StatusOK)
	return d
}

// get returns a page, which must have the status and each of the texts.
func (d *dashboard) get(path string, status int, texts ...string) string {
	d.t.Helper()
	response, err := d.client.Get(d.base + path)
	return d.read(path, response, err, status, texts)
}

func (d *dashboard) post(path, form string, status int, texts ...string) {
	d.t.Helper()
	values, _ := url.ParseQuery(form)
	response, err := d.client.PostForm(d.base+path, values)
	d.read(path, response, err, status, texts)
}

func (d *dashboard) read(path string, response *http.Response, err error, status int, texts []string) string {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		d.t.Fatalf("%s: status %d, want %d (%v):\n%.2000s", path, response.StatusCode, status, err, body)
	}
	for _, text := range texts {
		if !strings.Contains(string(body), text) {
			d.t.Fatalf("%s lacks %q:\n%.9000s", path, text, body)
		}
	}
	return string(body)
}

// revision is what a new stream's first event says.
func (d *dashboard) revision() string {
	d.t.Helper()
	response, err := d.client.Get(d.base + "/events")
	if err != nil {
		d.t.Fatal(err)
	}
	defer response.Body.Close()
	var revision string
	if _, err := fmt.Fscanf(response.Body, "event: change\ndata: %s", &revision); err != nil {
		d.t.Fatal(err)
	}
	return revision
}

func (d *dashboard) stop() {
	d.t.Helper()
	d.process.Signal(syscall.SIGTERM)
	d.process.Wait().OK()
}

func taskOf(s *sandbox.Sandbox, id string) api.TaskDetail {
	return sandbox.Result[api.TaskDetail](s.JSON("task", "show", id).OK())
}

func TestWebKeepsItsPortAndNotItsToken(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	first := openDashboard(t, s, "web")
	s.JSON("web", "--port", first.base[strings.LastIndex(first.base, ":")+1:]).Fails(web.CannotListen)
	beside := openDashboard(t, s, "web")
	beside.stop()
	first.stop()
	again := openDashboard(t, s, "web")
	if again.base != first.base || beside.base == first.base {
		t.Errorf("it was at %s, beside that at %s, and is now at %s", first.base, beside.base, again.base)
	}
	first.get("/board", http.StatusUnauthorized, "bad_token")
	s.In(s.Root).JSON("web").Fails("not_a_repository")
}

func TestWebComesUpWithTheFleet(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	d := openDashboard(t, s, "fleet", "start", "--land", "ask", "--web")
	d.post("/fleet/control", "action=explode", http.StatusBadRequest, "explode")
	d.post("/fleet/control", "action=pause&role=director", http.StatusOK, "director is paused")
	d.stop()
	if state := s.JSON("fleet", "status").Field("fleet.state"); state != "running" {
		t.Errorf("with the dashboard gone, the fleet is %s", state)
	}
}

func TestWebServesAnotherMachineButNotItsSettings(t *testing.T) {
	near, far, _ := twoMachines(t)
	d := openDashboard(t, near, "--host=box:"+far.Repo, "web", "--port", "0")
	d.post("/tasks", "title=From afar", http.StatusOK)
	if title := taskOf(far, "t1").Task.Title; title != "From afar" {
		t.Errorf("the host has %q", title)
	}
	d.post("/settings", "key=parallel&value=2", http.StatusBadRequest, "on the other machine")
	d.stop()
}

func TestWebRefusesBadInputAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s.JSON("task", "add", "Keep me").OK()
	d := openDashboard(t, s, "web", "--port", "0")
	before := s.JSON("task", "list", "--all").Stdout
	for _, path := range []string{"/tasks/t9", "/tasks/t9/moves", "/tasks/..%2F..%2Fconfig", "/runs/r9", "/agents/nobody", "/board?epic=e9", "/nowhere"} {
		d.get(path, http.StatusNotFound, "_not_found")
	}
	for _, path := range []string{"/tasks/t9/move", "/tasks/t9/edit", "/tasks/t9/run", "/tasks/t9/land", "/runs/r9/cancel", "/questions/9/answer", "/downgrades/d9/rerun"} {
		d.post(path, "text=yes", http.StatusNotFound, "_not_found")
	}
	d.get("/board?status=limbo", http.StatusBadRequest, "limbo")
	d.post("/tasks", "title=", http.StatusBadRequest, "invalid_task")
	d.post("/tasks/t1/move", "status=ready", http.StatusBadRequest, "one gate at a time")
	d.post("/tasks/t1/edit", "title=Changed&after=t1", http.StatusConflict, "dependency_cycle")
	d.post("/tasks/t1/edit", "title=Changed&priority=soon", http.StatusBadRequest, "soon")
	d.post("/tasks/t1/step", "step=4&done=on", http.StatusBadRequest, "no step 4")
	d.post("/settings", "key=parallax&value=2", http.StatusBadRequest, "the nearest is")
	d.post("/settings", "key=parallel&value=0", http.StatusBadRequest, "not between")
	if after := s.JSON("task", "list", "--all").Stdout; after != before || s.Exists(".muster/config.toml") {
		t.Errorf("something changed; the board was\n%s\nand is\n%s", before, after)
	}
}

func TestWebStreamsAScreenOnlyWhenItChanges(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	pane := s.JSON("workspace", "create", "--", "sh", "-c", `printf '\033[1;31mred\033[0m plain\n'; exec cat`).OK().Field("root_pane.pane_id")
	s.JSON("pane", "wait-output", pane, "--regex", "plain").OK()
	d := openDashboard(t, s, "web", "--port", "0")
	ctx, cancel := context.WithTimeout(t.Context(), webBound)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, d.base+"/events?screen=nothing&screen="+pane, nil)
	response, err := d.client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	nextScreen := func(want string) {
		t.Helper()
		for lines.Scan() && lines.Text() != "event: screen" {
			continue
		}
		if !lines.Scan() || !strings.Contains(lines.Text(), want) {
			t.Fatalf("the next screen lacks %s: %s (%v)", want, lines.Text(), lines.Err())
		}
	}
	nextScreen(`"lines":[[{"text":"red","fg":"var(--ansi1)","class":"bold"},{"text":" plain"}]]`)
	// Were reading a page a change, an open page would fetch itself for ever.
	s.Eventually("the pages to be read with no change", func() bool {
		before := d.revision()
		for _, path := range webPages {
			d.get(path, http.StatusOK)
		}
		return d.revision() == before
	})
	s.JSON("pane", "send-text", pane, "界").OK()
	nextScreen(`[{"text":"界"}]`)
	d.stop()
}

func TestWebRanksFailuresAndRerunsADowngrade(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s.JSON("run", "Doomed"+sandbox.Script("", "finish failed The disk is full")).Exits(1)
	s.JSON("run", "Weak work").OK()
	d := openDashboard(t, s, "web", "--port", "0")
	d.get("/failures", http.StatusOK, `href="/runs/r1"`)
	d.get("/usage?days=7", http.StatusOK, "peak 2 runs")
	if page := d.get("/history?q=disk", http.StatusOK, "Doomed"); strings.Contains(page, "Weak work") {
		t.Error("the search found a run that does not match")
	}
	d.post("/runs/r2/flag", "note=Too shallow", http.StatusOK)
	id := s.JSON("downgrades", "list").Field("downgrades.0.id")
	d.get("/downgrades?scope=all", http.StatusOK, "Too shallow")
	d.get("/downgrades?scope=plan", http.StatusOK, "No downgrades")
	d.post("/downgrades/"+id+"/set", "priority=7", http.StatusOK)
	d.post("/downgrades/"+id+"/rerun", "tier=high", http.StatusOK)
	d.get("/downgrades?status=open", http.StatusOK, "No downgrades")
	d.get("/downgrades", http.StatusOK, `name="priority" value="7"`, `href="/tasks/t3"`)
	if tier := taskOf(s, "t3").Task.Tier; tier != "high" {
		t.Errorf("the rerun's tier is %q", tier)
	}
	d.post("/tasks/t1/discard", "", http.StatusOK)
	if tree := taskOf(s, "t1").Runs[0].Worktree; s.Exists(tree) {
		t.Errorf("%s is still there", tree)
	}
}

func TestWebStopsARunAndReleasesItsTask(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	s.JSON("dispatch", "Endless"+sandbox.Script("", "sleep 10m")).OK()
	d := openDashboard(t, s, "web", "--port", "0")
	d.get("/runs/r1", http.StatusOK, `action="/runs/r1/cancel"`)
	d.post("/runs/r1/cancel", "", http.StatusOK)
	s.JSON("task", "hold", "t1", "needs-review").OK()
	d.get("/tasks/t1", http.StatusOK, "cancelled</span>", `action="/tasks/t1/release"`)
	d.post("/tasks/t1/release", "", http.StatusOK)
	if hold := taskOf(s, "t1").Task.Hold; hold != "" {
		t.Errorf("the hold is %q", hold)
	}
}

// largeProject has a run whose diff has 20,000 lines, among many tasks.
func largeProject(t testing.TB, tasks int) *dashboard {
	s := sandbox.New(t)
	s.JSON("run", "Count"+sandbox.Script("", `sh awk 'BEGIN { for (i = 1; i <= 20000; i++) print "this is the line numbered", i }' > lines.txt`, "commit Count", "finish done Counted")).OK()
	var plan strings.Builder
	for i := range tasks {
		fmt.Fprintf(&plan, "- [ ] Chore number %d.\n", i)
	}
	s.JSON("import", s.Write("../plan.md", plan.String())).OK()
	return openDashboard(t, s, "web", "--port", "0")
}

func TestWebBoundsALargeBoardAndShowsALargeDiff(t *testing.T) {
	t.Parallel()
	d := largeProject(t, 250)
	for path, want := range map[string]int{"/board": 41, "/board?status=planned": 200, "/board?status=planned&page=2": 50, "/board?status=planned&page=3": 0, "/board?q=NUMBER+24": 11} {
		if got := strings.Count(d.get(path, http.StatusOK), `class="card"`); got != want {
			t.Errorf("%s has %d cards, want %d", path, got, want)
		}
	}
	d.get("/runs/r1", http.StatusOK, `data-n="20000">+this is the line numbered 20000<`)
}

func BenchmarkWeb(b *testing.B) {
	d := largeProject(b, 10_000)
	for name, path := range map[string]string{"board of 10000 tasks": "/board", "diff of 20000 lines": "/runs/r1"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(float64(len(d.get(path, http.StatusOK))), "page-bytes")
			}
		})
	}
}
