package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"muster/internal/api"
	"muster/internal/testkit"
	"muster/internal/testkit/sandbox"
	"muster/internal/testkit/tmux"
	"muster/panes"
	"muster/panes/screen"
)

// recordInput has the focused pane set some modes, and then write all of its input to a file.
func recordInput(term *tmux.Terminal, modes, file string) {
	term.Line(fmt.Sprintf(`stty raw -echo; printf '%s%%s is ready' %s; cat >%[2]s`, modes, file))
	term.Await(file + " is ready")
}

func TestSessionTranslatesKeysForEachProgram(t *testing.T) {
	t.Parallel()
	s := sessionBox(t)
	term := openSession(t, s, 140, 24, "")
	for _, mode := range []struct{ name, set, shiftEnter, shiftTab, escape string }{
		{"legacy", "", "\r", "\x1b[Z", "\x1b"},
		{"kitty", `\033[>1u`, "\x1b[13;2u", "\x1b[9;2u", "\x1b[27u"},
		{"xterm", `\033[>4;2m`, "\x1b[27;2;13~", "\x1b[Z", "\x1b"},
	} {
		term.Press(prefixKey, "c")
		recordInput(term, mode.set, mode.name)
		// Shift+Enter as each kind of terminal sends it, then a line feed, Shift+Tab, text and a lone Esc.
		term.Type("\x1b[13;2u\x1b[27;2;13~\n\x1b[ZAé\x1b")
		awaitFile(t, s, mode.name, mode.shiftEnter+mode.shiftEnter+"\n"+mode.shiftTab+"Aé"+mode.escape)
	}
}

func TestSessionDeliversAPasteInPiecesAsOne(t *testing.T) {
	t.Parallel()
	s := sessionBox(t)
	term := openSession(t, s, 140, 24, "")
	recordInput(term, `\033[?2004h`, "pasted")
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, "línea %d \x02d\r", i)
	}
	random, input := rand.New(rand.NewPCG(1, 2)), "\x1b[200~"+text.String()+"\x1b[20"
	for input != "" {
		n := min(len(input), 6+random.IntN(900))
		term.Type(input[:n])
		input = input[n:]
	}
	term.Type("1~")
	s.Eventually("the paste to end", func() bool { return strings.HasSuffix(s.Read("pasted"), "\x1b[201~") })
	want := "\x1b[200~" + strings.ReplaceAll(text.String(), "\x02", "") + "\x1b[201~"
	if got := strings.ReplaceAll(s.Read("pasted"), "\n", "\r"); got != want {
		t.Errorf("the pane got %d bytes, not %d: %.100q", len(got), len(want), got)
	}
	term.Await(sessionUp)
}

func TestSessionKeepsBordersBesideWideText(t *testing.T) {
	t.Parallel()
	s := sessionBox(t)
	term := openSession(t, s, 120, 20, "")
	term.Press(prefixKey, "%", prefixKey, "Left")
	awaitRects(s, "w1:p1 45x18", "w1:p2 44x18")
	s.Write("wide", "\x1b[H\x1b[2J"+strings.Repeat("한글", 15)+"\r\nx"+strings.Repeat("かな", 15)+"\r\n"+strings.Repeat(".", 43)+"👩‍👩‍👧\r\n한か")
	term.Line("cat wide; read line")
	rows := strings.Split(term.Await("│한か +│"), "\n")
	for y, row := range rows[1:19] {
		parts := strings.Split(row, "│")
		// tmux has its own idea of a joined emoji's width, so only the border after it can be judged.
		if len(parts) != 3 || !strings.Contains(row, "....") && ansi.StringWidth(parts[1]) != 45 {
			t.Errorf("row %d is out of line: %q", y+1, row)
		}
	}
	s.Eventually("the cursor to follow the text", func() bool { return term.Show("#{cursor_x},#{cursor_y},#{cursor_flag}") == "34,6,1" })
}

func TestSessionWatcherResizesNothing(t *testing.T) {
	t.Parallel()
	s := sessionBox(t)
	owner := openSession(t, s, 140, 30, "")
	owner.Press(prefixKey, "%")
	owner.Line(`seq -f 'line %g of the long list, with words enough to wrap in half a screen' 500`)
	owner.Await("line 500 of")
	for _, zoom := range []func(string){func(p string) { owner.Await(p) }, owner.AwaitGone} {
		owner.Press(prefixKey, "z")
		zoom("zoomed")
	}
	lines := regexp.MustCompile(`(?m)^line (\d+) of the long list, with words enough to wrap in half a screen$`).
		FindAllStringSubmatch(s.Muster("pane", "read", "w1:p2", "--source", "recent-unwrapped", "--lines", "2000").OK().Stdout, -1)
	for i, line := range lines {
		if line[1] != fmt.Sprint(i+1) {
			t.Fatalf("line %d is %q", i+1, line[0])
		}
	}
	if len(lines) != 500 {
		t.Errorf("%d lines are left", len(lines))
	}

	owner.Line(`clear; trap 'echo >>winched' WINCH; echo trap $((1+1))`)
	owner.Await("trap 2")
	watcher := openSession(t, s, 40, 12, "attach w1:p2 --watch")
	watcher.Await("trap 2")
	watcher.Line("touch typed")
	watcher.Await("only watching")
	watcher.Resize(50, 14)
	watcher.Press(prefixKey, "Left", prefixKey, "d")
	watcher.Await("left with 0")
	owner.Line("echo $MUSTER_PANE_ID is $(stty size)")
	owner.Await("w1:p2 is 28 52")
	if s.Exists("winched") || s.Exists("typed") {
		t.Errorf("the watcher resized the pane (%t) or typed in it (%t)", s.Exists("winched"), s.Exists("typed"))
	}
}

func TestSessionInATinyTerminalKeepsPanesUsable(t *testing.T) {
	t.Parallel()
	s := sessionBox(t)
	s.Write("sizes.sh", `trap 'stty size >>sizes' WINCH; echo watching; while :; do read line; done`)
	for i := range 20 {
		s.JSON("agent", "start", fmt.Sprint("a", i)).OK()
	}
	pane := s.JSON("pane", "split", "--pane", "a0", "--", "sh", "sizes.sh").OK().Field("pane.pane_id")
	s.JSON("pane", "wait-output", pane, "--regex", "watching").OK()
	term := openSession(t, s, 100, 30, "")
	for _, view := range []string{"?", "a", "b", "f", "s", "n", "p"} {
		term.Press(prefixKey, view)
		for _, size := range [][2]int{{1, 1}, {2, 30}, {90, 2}, {21, 5}, {1, 1}} {
			term.Resize(size[0], size[1])
		}
	}
	floor := fmt.Sprintf("%d %d\n", panes.MinRows, panes.MinCols)
	s.Eventually("the pane to shrink to the floor", func() bool { return s.Exists("sizes") && strings.HasSuffix(s.Read("sizes"), floor) })
	term.Resize(100, 30)
	term.Await("IDLE 20", sessionUp)
	for size := range strings.Lines(s.Read("sizes")) {
		if rows, cols, _ := strings.Cut(size, " "); numberIn(t, rows) < panes.MinRows || numberIn(t, cols) < panes.MinCols {
			t.Errorf("a pty went down to %s", size)
		}
	}
	for _, agent := range sandbox.Result[api.Agents](s.JSON("agent", "list")).Agents {
		if agent.Status != "idle" {
			t.Errorf("%s is %s", agent.Name, agent.Status)
		}
	}
}

func TestSessionShowsProgramsAsABareTerminalDoes(t *testing.T) {
	t.Parallel()
	s := sessionBox(t)
	s.Write("text.c", strings.Repeat("int main(void) { /* 한글 */ return 0; }\n\tputs(\"a line that is long enough to go over the right edge of the terminal\");\n", 40))
	for _, program := range []string{"vim", "less", "htop"} {
		if err := s.Link(program, testkit.RequireProgram(t, program)); err != nil {
			t.Fatal(err)
		}
	}
	bare, inside := tmux.Start(t, s, 70, 20, "clear"), openSession(t, s, 70, 22, "")
	// cells is a screen with its colours. A row's last change of style is written on the next.
	cells := func(term *tmux.Terminal, from, to int) string {
		return term.Run("capture-pane", "-p", "-e", "-S", fmt.Sprint(from), "-E", fmt.Sprint(to))
	}
	for _, c := range []struct {
		command, up string
		keys        []string
		then        string
		quit        []string
		firstRow    int
	}{
		{"vim -u NONE -N -n -i NONE -c 'syntax on' -c 'set nu bg=dark' text.c", "1 int main", []string{"C-f", "Down", "d", "d", "O", "h", "i", "Escape"}, `\d hi`, []string{"Z", "Q"}, 0},
		{"less text.c", "text.c", []string{"NPage", "/", "p", "u", "t", "s", "Enter", "G"}, "END", []string{"q"}, 0},
		{"htop", "F2Setup", []string{"F2"}, "Categories", []string{"F10", "q"}, 19},
	} {
		for _, term := range []*tmux.Terminal{bare, inside} {
			term.Line("clear; TERM=xterm-256color " + c.command + "; echo over $?")
			term.Await(c.up)
			term.Press(c.keys...)
			term.Await(c.then)
		}
		var want, got string
		if !testkit.Poll(testkit.Patience, func() bool {
			want, got = cells(bare, c.firstRow, 19), cells(inside, c.firstRow+1, 20)
			return styled(want) == styled(got)
		}) {
			t.Errorf("%s differs:\n%q\n%q", c.command, styled(want), styled(got))
		}
		for _, term := range []*tmux.Terminal{bare, inside} {
			term.Press(c.quit...)
			term.Await("over 0")
		}
	}
}

// styled writes captured rows in one form, so that equal cells compare equal.
func styled(captured string) (rows string) {
	s := screen.New(screen.Options{Cols: 70, Rows: 21})
	_, _ = s.Write([]byte(strings.ReplaceAll(captured, "\n", "\r\n")))
	for y := range 20 {
		for _, cell := range s.Row(y) {
			if s.CellText(cell) == " " {
				cell.Style = screen.Style{} // tmux leaves out blanks that were erased in a colour
			}
			rows += string(s.AppendCells(nil, []screen.Cell{cell})) + s.CellText(cell)
		}
		rows += "\n"
	}
	return rows
}

func TestSessionPassesNoTextOnAsControlSequences(t *testing.T) {
	t.Parallel()
	s := sessionBox(t)
	const attack = "\x1b]52;c;cHduZWQ=\a\x1b]2;pwned\a\x1bPtmux;\x1b\\"
	s.Write("attack", attack+"printed\n")
	s.JSON("workspace", "create", "--label", "label"+attack).OK()
	s.JSON("run", "Hostile"+sandbox.Script("", "sh cp "+s.Path("attack")+" .", "commit Attack", "finish done Done")).OK()
	term := tmux.Start(t, s, 120, 30, "")
	term.Run("pipe-pane", "cat >"+s.Path("seen"))
	term.Line("NO_COLOR=1 muster")
	term.Await("label", sessionUp)
	s.JSON("pane", "send-text", "w1:p1", "cat attack\r").OK()
	term.Await("printed")
	term.Press(prefixKey, "r")
	term.Await("FILES", "cHduZWQ=")
	term.Press(prefixKey, "d")
	s.Eventually("the output to be written", func() bool { return strings.Contains(s.Read("seen"), "Detached") })
	if found := regexp.MustCompile(`\x1b(\]52|\]2;pwned|P)`).FindString(s.Read("seen")); found != "" {
		t.Errorf("the terminal was sent %q", found)
	}
	if found := regexp.MustCompile(`\x1b\[(\d+;)*[349]\d(;\d+)*m`).FindString(s.Read("seen")); found != "" {
		t.Errorf("despite NO_COLOR, the terminal was sent %q", found)
	}
}

func TestSessionThatIsSuspendedHoldsNothingUp(t *testing.T) {
	t.Parallel()
	s := sessionBox(t)
	other := openSession(t, s, 120, 30, "")
	stopped := openSession(t, s, 120, 30, "attach --watch")
	signalClient(t, s, syscall.SIGSTOP)
	defer func() { _ = syscall.Kill(numberIn(t, s.Read(s.Dir+"/client")), syscall.SIGCONT) }()
	other.Line(`while :; do od -x /dev/urandom; done`)
	other.Press(prefixKey, "%")
	// Keys are answered beside the flood for long enough to fill every buffer on the way to the stopped client.
	for i := range 40 {
		other.Line(fmt.Sprintf("echo $((%d))done", i))
		other.Await(fmt.Sprintf("%ddone", i))
	}
	other.Press(prefixKey, "Left", prefixKey, "x")
	other.Await("That ends")
	other.Press("y")
	other.AwaitGone("┬")
	signalClient(t, s, syscall.SIGCONT)
	stopped.Await("39done")
}

func TestSessionOfIdleAgentsSleeps(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("/proc/self/task"); err != nil {
		t.Skip("it reads Linux's counts of context switches")
	}
	s := sessionBox(t)
	for i := range 30 {
		s.JSON("agent", "start", fmt.Sprint("a", i)).OK()
	}
	openSession(t, s, 120, 30, "").Await("IDLE 30")
	pids := []int{numberIn(t, s.Read(s.Dir+"/client")), numberIn(t, s.JSON("status").Field("server.pid"))}
	s.Eventually("two seconds in which neither client nor server wakes", func() bool {
		before := wakeups(t, pids...)
		return !testkit.Poll(2*time.Second, func() bool { return wakeups(t, pids...) != before })
	})
}

// wakeups counts the times that the processes' threads have gone to sleep.
func wakeups(tb testing.TB, pids ...int) (count int) {
	tb.Helper()
	for _, pid := range pids {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", pid))
		if len(threads) == 0 {
			tb.Fatalf("process %d is gone", pid)
		}
		for _, thread := range threads {
			status, _ := os.ReadFile(thread) // it may have ended
			if _, after, found := strings.Cut(string(status), "\nvoluntary_ctxt_switches:"); found {
				count += numberIn(tb, strings.Fields(after)[0])
			}
		}
	}
	return count
}
