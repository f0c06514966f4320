package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"

	"muster/collect"
	"muster/dispatch"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/board"
	"muster/internal/board/plan"
	"muster/internal/config"
	"muster/internal/fleet"
	"muster/internal/session/mux"
	"muster/internal/site/shell"
	"muster/internal/store"
	"muster/internal/testkit/sandbox"
	"muster/internal/ui/mcp"
	"muster/internal/ui/tui/tty"
	"muster/internal/work"
	"muster/panes"
)

func size(bytes uint64) string { return strings.Replace(humanize.IBytes(bytes), ".0", "", 1) }

func TestLimitsPageHasTheLimitsInForce(t *testing.T) {
	page, err := os.ReadFile("../docs/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	for what, limit := range map[string]string{
		"A prompt, or a task's text":        size(dispatch.MaxPrompt),
		"A plan":                            size(plan.MaxSize) + " and " + humanize.Comma(plan.MaxTasks) + " tasks",
		"A file on the board":               size(board.MaxFileSize),
		"A settings file":                   size(config.MaxFile),
		"A result's summary":                humanize.Comma(collect.MaxSummary) + " bytes",
		"A result's body":                   size(collect.MaxBody),
		"A result's proposals":              fmt.Sprintf("%s, and %d of a kind", size(collect.MaxProposals), collect.MaxProposed),
		"Prompts queued for the fleet":      fmt.Sprintf("%d, each with %d files of %s", fleet.MaxRequests, fleet.MaxAttachments, size(fleet.MaxAttachment)),
		"Panes in a server":                 humanize.Comma(mux.MaxPanes),
		"`parallel`":                        fmt.Sprint(config.MaxParallel),
		"`scrollback`":                      humanize.Comma(config.MaxScrollback) + " lines",
		"A paste":                           size(tty.MaxPaste),
		"Input that a pane has yet to read": size(panes.MaxTypeAhead),
		"An API request":                    size(api.MaxRequest),
		"A frame to or from a session":      size(api.MaxFrame),
		"An MCP message":                    size(mcp.MaxMessage),
		"Events":                            "The newest " + humanize.Comma(store.MaxEvents),
		"A check's output":                  "The last " + size(shell.TailSize),
		"`muster diff`":                     "The first " + size(work.MaxPatch),
	} {
		if row := "| " + what + " | " + limit + " |"; !strings.Contains(string(page), row) {
			t.Errorf("the page lacks %s", row)
		}
	}
}

func TestInputPastALimitIsRefusedAndLeavesNothing(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	huge := s.Write(s.Root+"/huge.md", "# Huge\n")
	if err := os.Truncate(huge, 1<<40); err != nil { // it takes no room, and reading it all would not end
		t.Fatal(err)
	}
	many := s.Write(s.Root+"/many.md", strings.Repeat("- [ ] Do it\n", plan.MaxTasks+1))
	s.JSON("agent", "start", "mine").OK()
	for limit, commands := range map[string][][]string{
		size(dispatch.MaxPrompt):             {{"run", "--file", huge}, {"agent", "prompt", "mine", "--file", huge}, {"retry", "t1", "--file", huge}},
		fmt.Sprint(plan.MaxSize>>20, " MiB"): {{"import", huge}, {"run", "--plan", huge}},
		fmt.Sprint(plan.MaxTasks):            {{"import", many}},
		fmt.Sprint(collect.MaxBody):          {{"finish", "--status", "done", "--summary", "Did it", "--body-file", huge}},
		size(collect.MaxProposals):           {{"finish", "--status", "done", "--summary", "Did it", "--propose", huge}},
		size(fleet.MaxAttachment):            {{"prompt", "Look", "--attach", huge}},
	} {
		for _, args := range commands {
			if refusal := s.JSON(args...).Fails(fault.TooLarge); !strings.Contains(refusal.Message, limit) || refusal.Hint == "" {
				t.Errorf("%q gave %+v, without the limit of %s or a next step", args, refusal, limit)
			}
		}
	}
	if s.JSON("task", "list", "--all").Field("tasks.length") != "0" {
		t.Error("something that was refused is on the board")
	}

	s.Exec("sh", "-ec", `mkdir -p .muster; ln -s /dev/zero .muster/config.toml`).OK()
	wantText(t, "endless settings", s.JSON("run", "Greet").Fails(config.Invalid).Message, size(config.MaxFile))
}

func TestOverlongEscapeSequenceIsDropped(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	flood := s.Write(s.Root+"/flood", "before\x1b]0;"+strings.Repeat("x", 2<<20)+"\x07after\n")
	pane := s.JSON("workspace", "create", "--", "cat", flood).OK().Field("root_pane.pane_id")
	s.JSON("pane", "wait-output", pane, "--regex", "^beforeafter$").OK()
}
