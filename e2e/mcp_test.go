package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"muster/internal/testkit/clis"
	"muster/internal/testkit/sandbox"
)

// mcpClient is the SDK's client, talking to `muster mcp`.
type mcpClient struct {
	*sdk.ClientSession
	t *testing.T
}

func connectMCP(t *testing.T, s *sandbox.Sandbox, flags ...string) mcpClient {
	t.Helper()
	transport := &sdk.CommandTransport{Command: s.Cmd("muster", append(flags, "mcp")...)}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return mcpClient{session, t}
}

// call returns the reply, which must have each PATH=VALUE and, unless one is the error's, be no error.
func (c mcpClient) call(tool, arguments string, want ...string) gjson.Result {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		c.t.Fatal(err)
	}
	reply := gjson.Result{Type: gjson.JSON, Raw: result.Content[0].(*sdk.TextContent).Text}
	if result.IsError != strings.Contains(strings.Join(want, " "), "error.code") {
		c.t.Fatalf("%s %.200s gave %s", tool, arguments, reply.Raw)
	}
	for _, pair := range want {
		if path, value, _ := strings.Cut(pair, "="); reply.Get(path).String() != value {
			c.t.Fatalf("%s %.200s: want %s in %s", tool, arguments, pair, reply.Raw)
		}
	}
	return reply
}

func (c mcpClient) follow(reply gjson.Result, want ...string) gjson.Result {
	c.t.Helper()
	return c.call(reply.Get("next.tool").String(), reply.Get("next.arguments").Raw, want...)
}

func TestMCPIsSmall(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	c := connectMCP(t, s)
	tools, err := c.ListTools(t.Context(), nil)
	listed, _ := json.Marshal(tools)
	if t.Logf("the tool list has %d bytes", len(listed)); err != nil || len(tools.Tools) != 3 || len(listed) >= 3000 {
		t.Errorf("the tool list has %d bytes (%v)", len(listed), err)
	}
	small := func(want ...string) {
		t.Helper()
		reply := c.call("read", `{}`, want...)
		if t.Logf("%d bytes: %s", len(reply.Raw), reply.Raw); len(reply.Raw) >= 600 {
			t.Error("that is too many")
		}
	}
	small("id=")
	var plan strings.Builder
	for i := 1; i <= 1000; i++ {
		if fmt.Fprintf(&plan, "- [ ] Task %d %s\n", i, strings.Repeat(`"語"`, 30)); i == 10 || i == 1000 {
			s.JSON("import", s.Write(s.Root+"/plan.md", plan.String())).OK()
			small("id=t1", "next.arguments.action=dispatch")
		}
	}
	c.call("manage", fmt.Sprintf(`{"action":"hold","id":"t7","hold":"question","body":%q}`, strings.Repeat("Why?\t", 500)))
	small("id=t7", "action=resolve")
	c.call("read", `{"view":"summary"}`, "counts.planned=1000")
	c.follow(c.call("read", `{"view":"planning"}`, "tasks.#=50", "more=950"), "tasks.0.id=t51", "more=900")
	c.call("read", `{"view":"full","offset":990}`, "tasks.#=10", "tasks.9.id=t1000", "next=")
}

func TestMCPManagesTheBoard(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	c := connectMCP(t, s)
	epic := c.call("manage", `{"action":"add_epic","title":"Export"}`).Get("id").String()
	c.call("manage", `{"action":"add","title":"Encode","body":"CSV","epic":"Export","steps":["a","b"]}`, `@this={"id":"t1","status":"planned"}`)
	c.call("manage", `{"action":"add","title":"Ship","after":["t1"]}`, "id=t2")
	c.call("manage", `{"action":"edit","id":"t1","tick":[2]}`)
	c.call("manage", `{"action":"edit","id":"t1","steps":["b","c"]}`)
	c.call("manage", `{"action":"move","id":"t1","status":"active"}`, "status=active")
	c.call("manage", `{"action":"evidence","id":"t1","body":"go test passed"}`)
	c.call("read", `{"id":"t1"}`, "task.description=CSV", "task.steps.#.done=[true,false]", "evidence.0.verdict=noted", "evidence.0.output=go test passed")
	c.call("read", `{"view":"execution"}`, `tasks.#.id=["t1"]`)
	c.call("read", `{"view":"full"}`, "tasks.1.after.0=t1", "epics.0.id="+epic)
	c.call("read", `{"id":"`+epic+`"}`, "epic.title=Export", "tasks.#=1")

	before := c.call("read", `{"id":"t1"}`).Raw
	help := c.follow(c.call("manage", `{"action":"edit","id":"t1","titel":"x"}`, "error.code=usage"))
	if !strings.Contains(help.Raw, "To delegate") {
		t.Errorf("the playbook is %q", help.Raw)
	}
	c.follow(c.call("read", `{"id":"t99"}`, "error.code=task_not_found"), "tasks.#=2")
	c.call("manage", `{"action":"move","id":"t1","status":"done"}`, "error.code=invalid_move")
	c.call("manage", `{"action":"evidence","id":"t1","body":"`+strings.Repeat("x", 9000)+`"}`, "error.code=too_large")
	for _, bad := range []string{`{}`, `{"action":"explode","id":"t1"}`, `{"action":"edit","id":1}`, `{"action":"remove"}`} {
		c.call("manage", bad, "error.code=usage")
	}
	c.call("read", `{"view":"full","offset":-1}`, "error.code=usage")
	c.call("runs", `{"action":"dispatch"}`, "error.code=usage")
	c.call("read", `{"id":"t1"}`, "@this="+before)

	c.call("manage", `{"action":"hold","id":"t2"}`, "hold=needs-review")
	c.call("manage", `{"action":"release","id":"t2"}`, "error.code=needs_person")
	c.call("manage", `{"action":"remove","id":"t2"}`)
	c.call("manage", `{"action":"move","id":"t1","status":"cancelled"}`)
	c.call("manage", `{"action":"archive_epic","id":"`+epic+`"}`)
	c.call("read", `{"view":"planning"}`, `@this={"note":"no tasks"}`)
}

func TestMCPRunsWork(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	c := connectMCP(t, s)
	gate := s.Root + "/go-on"
	text := "Greet" + sandbox.Script("turn=1", "sh until [ -e "+gate+" ]; do sleep 0.1; done", "finish question Whom?")
	started := c.call("runs", fmt.Sprintf(`{"action":"dispatch","text":%q}`, text), "id=t1", "runs.0.outcome=running")
	c.call("runs", `{"action":"wait","id":"r1","timeout":"50ms"}`, "runs.0.outcome=running", "next="+started.Get("next").Raw)
	s.Write(gate, "")
	c.follow(started, "hold=question", "runs.0.summary=Whom?")
	c.call("runs", `{"action":"retry","id":"t1","text":"Everyone"}`)
	c.call("runs", `{"action":"wait","id":"t1"}`, "status=ready", "person=muster land t1")
	c.call("runs", `{"action":"collect","id":"r1"}`, "runs.0.outcome=done", "runs.0.commit="+s.Git("rev-parse", "muster/t1"))
	c.call("runs", `{"action":"collect","id":"r9"}`, "error.code=run_not_found", "next.arguments.view=execution")

	s.JSON("dispatch", "Theirs"+sandbox.Script("", "sleep 1h")).OK()
	c.call("runs", `{"action":"cancel","id":"t2"}`, "error.code=not_creator")
	c.call("runs", `{"action":"web_stop"}`, "error.code=dashboard_not_ours")
}

func TestMCPOverSSH(t *testing.T) {
	t.Parallel()
	near, far, cable := twoMachines(t)
	c := connectMCP(t, near, "--host=box:"+far.Repo)
	c.call("manage", `{"action":"add","title":"There"}`, "id=t1")
	cable.cut()
	c.call("manage", `{"action":"hold","id":"t1"}`)
	c.call("manage", `{"action":"release","id":"t1"}`, "error.code=needs_person")
	far.JSON("task", "show", "t1").OK()
}

func TestMCPRefusesBadLinesAndCarriesOn(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	cmd := s.In(s.Root).Cmd("muster", "mcp")
	in, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	p := s.StartCmd(cmd)
	for i, turn := range [][2]string{
		{`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`, "serverInfo"},
		{"\r\n{nonsense", "-32700"},
		{`{"id":2}`, `"id":2,"error":{"code":-32600`},
		{`{"jsonrpc":"2.0","id":3,"method":"ping","params":{"x":"` + strings.Repeat("x", 5<<20) + `"}}`, `"id":3,"error":{"code":-32600,"message":"the message is over`},
		{`{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"read"}}`, "not_a_repository"},
	} {
		fmt.Fprintln(in, turn[0])
		s.Eventually("the answer", func() bool { return strings.Count(p.Output().Stdout, "\n") > i || p.Exited() })
		if lines := strings.Split(p.Output().Stdout, "\n"); !strings.Contains(lines[i], turn[1]) {
			t.Fatalf("want %s: %s", turn[1], p.Output())
		}
	}
	in.Close()
	p.Wait().OK()
}

// callingModel has claude make one tool call, and then say what came of it.
func callingModel(tool, input string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body json.RawMessage
		if json.NewDecoder(r.Body).Decode(&body) != nil {
			return
		}
		block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":"The tool is not on offer"}`, "end_turn"
		if results := gjson.GetBytes(body, `messages.#.content.#(type=="tool_result").content`); len(results.Array()) > 0 {
			said, _ := json.Marshal(results.Raw)
			delta = fmt.Sprintf(`{"type":"text_delta","text":%s}`, said)
		} else if gjson.GetBytes(body, `tools.#(name=="`+tool+`")`).Exists() {
			block, stop = fmt.Sprintf(`{"type":"tool_use","id":"toolu_1","name":%q,"input":{}}`, tool), "tool_use"
			delta = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, input)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range [][2]string{
			{"message_start", `,"message":{"id":"msg_` + stop + `","type":"message","role":"assistant","model":"m","content":[],"usage":{"input_tokens":1,"output_tokens":1}}`},
			{"content_block_start", `,"index":0,"content_block":` + block},
			{"content_block_delta", `,"index":0,"delta":` + delta},
			{"content_block_stop", `,"index":0`},
			{"message_delta", `,"delta":{"stop_reason":"` + stop + `"},"usage":{"output_tokens":1}`},
			{"message_stop", ""},
		} {
			fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", event[0], event[1])
		}
	}
}

func TestMCPIsCalledByClaudeAndKnownToCodex(t *testing.T) {
	t.Parallel()
	model := httptest.NewServer(callingModel("mcp__muster__manage", `{"action":"add","title":"From claude","steps":["One"]}`))
	defer model.Close()
	s := sandbox.New(t, sandbox.WithCLI(clis.Claude), sandbox.WithCLI(clis.Codex),
		sandbox.WithEnv("ANTHROPIC_BASE_URL="+model.URL, "ENABLE_TOOL_SEARCH=false")) // or the tools are offered only after a search
	s.JSON("mcp", "init").OK()
	if out := s.Exec("claude", "-p", "Add a task", "--allowedTools", "mcp__muster").OK(); !strings.Contains(out.Stdout, "planned") {
		t.Errorf("the model did not get the tool's answer: %s", out)
	}
	if got := s.JSON("task", "show", "t1").OK().Field("task.title"); got != "From claude" {
		t.Errorf("the task is %q", got)
	}
	if out := s.Exec("codex", "mcp", "get", "muster", "--json").OK(); !strings.Contains(out.Stdout, "MUSTER_PANE_ID") {
		t.Errorf("codex did not read the server's settings: %s", out)
	}
}

// fetchDashboard returns the page at a path, logging in by the printed URL.
func fetchDashboard(url, path string) (string, error) {
	jar, _ := cookiejar.New(nil)
	client := &http.Client{Jar: jar, Transport: &http.Transport{DisableKeepAlives: true}}
	login, err := client.Get(url)
	if err != nil {
		return "", err
	}
	login.Body.Close()
	page, err := client.Get(login.Request.URL.JoinPath(path).String())
	if err != nil {
		return "", err
	}
	defer page.Body.Close()
	text, err := io.ReadAll(page.Body)
	return string(text), err
}

func TestMCPStartsAndStopsItsOwnDashboard(t *testing.T) {
	t.Parallel()
	near, far, _ := twoMachines(t)
	far.JSON("task", "add", "Seen from afar").OK()
	owner, other := connectMCP(t, near, "--host=box:"+far.Repo), connectMCP(t, far)
	serves := func(url string) bool {
		page, _ := fetchDashboard(url, "board")
		return strings.Contains(page, "Seen from afar")
	}
	url := owner.call("runs", `{"action":"web_start"}`).Get("url").String()
	owner.call("runs", `{"action":"web_start"}`, "url="+url)
	other.call("runs", `{"action":"web_stop"}`, "error.code=dashboard_not_ours")
	if !serves(url) {
		t.Fatalf("%s does not serve the far board", url)
	}
	if owner.call("runs", `{"action":"web_stop"}`); serves(url) {
		t.Error("the dashboard outlived web_stop")
	}
	url = other.call("runs", `{"action":"web_start"}`).Get("url").String()
	if !serves(url) {
		t.Fatalf("%s does not serve the board", url)
	}
	if other.Close(); serves(url) {
		t.Error("the dashboard outlived the process that started it")
	}
}
