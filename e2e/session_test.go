package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"muster/internal/api"
	"muster/internal/testkit"
	"muster/internal/testkit/sandbox"
	"muster/internal/testkit/tmux"
)

const (
	prefixKey = "C-b"
	// sessionUp matches the status line at rest.
	sessionUp = `\^b \? keys`
	// hostModes are what a session changes in its terminal, and restoredModes their values in a shell.
	hostModes     = "#{alternate_on} #{mouse_any_flag} #{mouse_sgr_flag} #{cursor_flag} #{wrap_flag}"
	restoredModes = "0 0 0 1 1"
)

func sessionBox(tb testing.TB, options ...sandbox.Option) *sandbox.Sandbox {
	tb.Helper()
	return sandbox.New(tb, append(options, sandbox.WithEnv("PS1=in> "))...)
}

// openSession runs muster in a terminal, and waits for its first frame.
func openSession(t *testing.T, s *sandbox.Sandbox, cols, rows int, args string) *tmux.Terminal {
	t.Helper()
	term := tmux.Start(t, s, cols, rows, `set +m; PS1='in> ' sh -c 'echo $$ >"$HOME/client"; exec muster `+args+`'; echo "left with $?"`)
	term.Await(`\^b`, `─ \S`)
	return term
}

// signalClient signals the session that was opened last.
func signalClient(t *testing.T, s *sandbox.Sandbox, signal syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(numberIn(t, s.Read(s.Dir+"/client")), signal); err != nil {
		t.Fatal(err)
	}
}

func numberIn(tb testing.TB, text string) int {
	tb.Helper()
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil {
		tb.Fatal(err)
	}
	return n
}

func awaitFile(t *testing.T, s *sandbox.Sandbox, path, want string) {
	t.Helper()
	var got []byte
	if !testkit.Poll(testkit.Patience, func() bool {
		got, _ = os.ReadFile(s.Path(path))
		return string(got) == want
	}) {
		t.Fatalf("%s holds %q, not %q", path, got, want)
	}
}

func paneRects(s *sandbox.Sandbox) (rects []string) {
	for _, pane := range sandbox.Result[api.LayoutResult](s.JSON("pane", "layout").OK()).Layout.Panes {
		rects = append(rects, fmt.Sprintf("%s %dx%d", pane.ID, pane.Rect.Width, pane.Rect.Height))
	}
	return rects
}

func awaitRects(s *sandbox.Sandbox, want ...string) {
	s.Eventually(fmt.Sprint("the layout ", want), func() bool { return fmt.Sprint(paneRects(s)) == fmt.Sprint(want) })
}

func TestSessionArrangesPanesWithTmuxKeys(t *testing.T) {
	t.Parallel()
	s := sessionBox(t)
	term := openSession(t, s, 120, 30, "")
	term.Await("None yet", `\^b a +start a task`, "in>")

	// What is typed straight after a split must reach the new pane.
	term.Type("\x02%echo here is $MUSTER_PANE_ID\r")
	term.Await(`│.*│.*here is w1:p2`)
	awaitRects(s, "w1:p1 45x28", "w1:p2 44x28")
	term.Press(prefixKey, "M-Left")
	awaitRects(s, "w1:p1 40x28", "w1:p2 49x28")
	term.Press(prefixKey, "{")
	awaitRects(s, "w1:p2 40x28", "w1:p1 49x28")
	term.Press(prefixKey, "z")
	term.Line("stty size")
	term.Await("zoomed", "28 90")
	term.Press(prefixKey, "Right")
	term.AwaitGone("zoomed")
	term.Line("echo now $MUSTER_PANE_ID")
	term.Await("now w1:p1")

	term.Press(prefixKey, "c", prefixKey, ",", "C-u")
	term.Line("logs")
	term.Await(`1:sh +2:logs\*`)
	term.Line("sleep 600")
	s.Eventually("the pane to take its program's name", func() bool {
		term.Press("Enter") // the name is read after input, and a busy shell may not have started it by then
		return strings.Contains(term.Screen(), "─ sleep")
	})
	term.Press(prefixKey, "x")
	term.Await("That ends sleep")
	term.Press("n", prefixKey, "1")
	term.Await(`1:sh\* +2:logs`)
	term.Press(prefixKey, "f")
	term.Line("logs")
	term.Await(`2:logs\*`)
	term.Press(prefixKey, "x")
	term.Await("That ends sleep")
	term.Press("y")
	term.Await(`1:sh\*`)
	term.AwaitGone("logs")

	s.JSON("pane", "focus", "w1:p2").OK()
	term.Await(`─ sh ─+┬`)
	term.Press(prefixKey, "x")
	awaitRects(s, "w1:p1 90x28")
	term.Line("exit")
	term.Await("The last pane has closed", "left with 0")
}

func TestSessionOutlivesItsServerAndRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	s := sessionBox(t)
	term := tmux.Start(t, s, 100, 24, `before=$(stty -g); again() { sh -c 'echo $$ >"$HOME/client"; exec muster'; echo "left with $?"; [ "$(stty -g)" = "$before" ] && echo "as it was $1"; }; again 1`)
	restored := func(n int) {
		t.Helper()
		term.Await("left with 0", fmt.Sprint("^as it was ", n))
		if got := term.Show(hostModes); got != restoredModes {
			t.Errorf("after exit %d, the terminal's modes are %s", n, got)
		}
	}
	term.Await(sessionUp)
	term.Line("kept=yes; muster; echo nested $?")
	term.Await("already_inside", "nested 1")
	term.Press(prefixKey, "d")
	restored(1)

	term.Line("again 2")
	term.Await("nested 1")
	for round, replace := range []func(){
		func() { signalAll(t, syscall.SIGKILL, liveServer(s).PID) },
		func() { s.JSON("server", "restart").OK() },
	} {
		replace()
		s.JSON("pane", "send-text", "w1:p1", fmt.Sprintf("echo round $((%d))\r", round)).OK()
		term.Await(fmt.Sprint("round ", round), sessionUp)
		term.Line(fmt.Sprintf("echo $kept %d", round))
		term.Await(fmt.Sprint("yes ", round))
	}
	signalClient(t, s, syscall.SIGTERM)
	restored(2)

	term.Line("again 3")
	term.Await(sessionUp)
	s.JSON("server", "stop").OK()
	restored(3)
	term.Await("The server has stopped")
	if s.JSON("status").Field("server.running") != "false" {
		t.Error("the session started the server again")
	}
}

func TestSessionScrollsSearchesAndCopies(t *testing.T) {
	t.Parallel()
	s := sessionBox(t)
	term := openSession(t, s, 100, 24, "")
	copied := func(want string) {
		t.Helper()
		s.Eventually("the clipboard to hold "+want, func() bool { return term.Run("list-buffers") != "" && term.Run("show-buffer") == want })
	}
	term.Line("seq -f 'row %g end' 300")
	term.Await("row 300 end")
	term.Press(prefixKey, "/")
	term.Line("row 17 ")
	term.Await("row 17 end", `\d+/\d+`)
	term.Press("v", "j", "e", "y")
	copied("row 17 end\nrow")
	term.Await("row 300 end")

	// The wheel scrolls, a drag copies, and typing goes back to the prompt.
	term.Type("\x1b[<64;40;5M")
	line := strings.Split(term.Await(` 3/\d+`), "\n")[2]
	term.Type("\x1b[<0;27;3M\x1b[<32;33;3M\x1b[<0;33;3m")
	want := regexp.MustCompile(`row \d+`).FindString(line)
	copied(want)
	term.Type("echo ")
	term.Press(prefixKey, "]", "Enter")
	term.Await("in> echo " + want)

	// A click focuses, and a border can be dragged.
	term.Press(prefixKey, "%")
	awaitRects(s, "w1:p1 37x22", "w1:p2 36x22")
	term.Type("\x1b[<0;64;9M\x1b[<32;70;9M\x1b[<0;70;9m\x1b[<0;30;9M\x1b[<0;30;9m")
	awaitRects(s, "w1:p1 43x22", "w1:p2 30x22")
	term.Line(`stty raw -echo; printf '\033[?1000h\033[?1006h%s' "$MUSTER_PANE_ID wants it"; cat >mouse`)
	term.Await("w1:p1 wants it")
	term.Type("\x1b[<0;31;4M")
	awaitFile(t, s, "mouse", "\x1b[<0;5;3M")
}

func TestSessionKeysCanBeRebound(t *testing.T) {
	t.Parallel()
	s := sessionBox(t, sandbox.WithSettings("[session]\nprefix = 'ctrl+a'\n[keys]\nsplit-right = 'v'\ndetach = 'c'"))
	term := tmux.Start(t, s, 100, 30, "muster")
	term.Await(`\^a \? keys`)
	term.Press("C-a", "v")
	awaitRects(s, "w1:p1 37x28", "w1:p2 36x28")
	term.Line("stty raw -echo; echo $((6*7)); cat >keys")
	term.Await("42")
	term.Press("C-b", "C-a", "C-a")
	awaitFile(t, s, "keys", "\x02\x01")
	term.Press("C-a", "?")
	term.Await(`ctrl\+a, then`, `v +Split to the right`)
	term.Press("C-a", "c")
	term.Await("Detached")

	if err := s.AddSettings("[keys]\nzom = 'Z'"); err != nil {
		t.Fatal(err)
	}
	term.Line("muster")
	term.Await(`keys.zom.*"zoom"`)
	s.JSON("attach").Fails("no_terminal")
}
