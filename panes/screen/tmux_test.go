package screen_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"muster/internal/testkit/recording"
	"muster/panes/screen"
)

// tmux is a private server with no configuration, and one pane that shows what it is fed.
type tmux struct {
	t      *testing.T
	socket string
	input  *os.File
	feeds  int
}

func startTmux(t *testing.T, cols, rows int) *tmux {
	if _, err := exec.LookPath("tmux"); err != nil {
		if os.Getenv("MUSTER_TEST_STRICT") == "1" {
			t.Fatal(err)
		}
		t.Skip("tmux, the reference terminal, is not on PATH")
	}
	dir, err := os.MkdirTemp("", "tmux") // t.TempDir is too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	m := &tmux{t: t, socket: filepath.Join(dir, "socket")}
	m.input = openFIFO(t, filepath.Join(dir, "feed"))
	m.run("new-session", "-d", "-c", dir, "-x", fmt.Sprint(cols), "-y", fmt.Sprint(rows),
		"sh", "-c", "stty raw -echo; exec 3<&0; cat <&3 >/dev/null & exec cat feed")
	t.Cleanup(func() { m.run("kill-server") })
	return m
}

func openFIFO(t *testing.T, path string) *os.File {
	if output, err := exec.Command("mkfifo", path).CombinedOutput(); err != nil {
		t.Fatalf("mkfifo: %v: %s", err, output)
	}
	fifo, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = fifo.Close() })
	return fifo
}

func (m *tmux) run(args ...string) string {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "tmux", slices.Concat([]string{"-u", "-f", os.DevNull, "-S", m.socket}, args)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C.UTF-8"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		m.t.Fatalf("tmux %s: %v: %s", args[0], err, output)
	}
	return string(output)
}

var tmuxStyling = regexp.MustCompile(`\x1b\[[0-9;:]*m|\x1b\]8;[^\x1b]*\x1b\\`)

// view is what both terminals can tell.
type view struct {
	Rows   []string
	Cursor screen.Position
}

// feed returns tmux's screen once it has read output, which a closing title proves.
func (m *tmux) feed(output string) view {
	m.feeds++
	title := fmt.Sprint("fed-", m.feeds)
	if _, err := fmt.Fprintf(m.input, "%s\x1b]2;%s\a", output, title); err != nil {
		m.t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		head, text, _ := strings.Cut(m.run("display", "-p", "#{cursor_x} #{cursor_y} #{pane_width} #{pane_title}", ";", "capture-pane", "-p", "-e"), "\n")
		if !strings.HasSuffix(head, " "+title) {
			continue
		}
		var v view
		var cols int
		if _, err := fmt.Sscan(head, &v.Cursor.X, &v.Cursor.Y, &cols); err != nil {
			m.t.Fatal(err)
		}
		v.Cursor.X = min(v.Cursor.X, cols-1)
		// Styles are compared by reading tmux's own rendering of them back.
		v.Rows = styledRows(newScreen(cols, strings.Count(text, "\n"), strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\r\n")))
		for y, line := range strings.Split(strings.TrimSuffix(text, "\n"), "\n") {
			v.Rows[y] = strings.TrimRight(tmuxStyling.ReplaceAllString(line, ""), " ") + v.Rows[y]
		}
		return v
	}
	m.t.Fatal("tmux did not read its input")
	return view{}
}

func viewOf(s *screen.Screen) view {
	v := view{Rows: styledRows(s), Cursor: cursorAt(s)}
	for y := range v.Rows {
		v.Rows[y] = s.RowText(y) + v.Rows[y]
	}
	return v
}

// styledRows lists, for each row, where the style of its text changes.
func styledRows(s *screen.Screen) []string {
	_, rows := s.Size()
	lists := make([]string, rows)
	for y := range rows {
		var current screen.Style
		for x, c := range s.Row(y) {
			if style := visibleStyle(c); style != current && s.CellText(c) != " " && c.Width() > 0 {
				lists[y] += fmt.Sprintf(" @%d%s", x, style.AppendSGR(nil)[1:])
				current = style
			}
		}
	}
	return lists
}

func TestRecordingsMatchTmux(t *testing.T) {
	const points = 5
	for _, name := range recording.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cast, err := recording.Load(name)
			if err != nil {
				t.Fatal(err)
			}
			reference, s := startTmux(t, cast.Width, cast.Height), newScreen(cast.Width, cast.Height)
			sequences := wholeSequences(string(cast.Output()))
			for part := range slices.Chunk(sequences, len(sequences)/points+1) {
				output := strings.Join(part, "")
				write(s, output)
				equal(t, "screen", viewOf(s), reference.feed(output))
			}
			equal(t, "byte by byte", describe(checkSplit(t, cast.Width, cast.Height, cast.Output(), 1)), describe(s))
		})
	}
}

// wholeSequences splits output before each control sequence.
func wholeSequences(output string) []string {
	parts := strings.Split(output, "\x1b[")
	for i := 1; i < len(parts); i++ {
		parts[i] = "\x1b[" + parts[i]
	}
	return parts
}

// vt100 is what tmux, vt10x and xterm agree on. Text is followed by a move,
// because they differ on what controls do while a wrap is pending.
var vt100 = []string{
	"word\r", "some more words\r\n", "a line that is long enough to wrap at least once\x1b[%d;%dH", "\n", "\x1bD", "\x1bE", "\x1bM",
	"\x1b[%d;%dH", "\x1b[%dC", "\x1b[%dD", "\x1b[K", "\x1b[1K", "\x1b[2K", "\x1b[J", "\x1b[2J",
	"\x1b[2;7r", "\x1b[1;5r", "\x1b[r", "\x1b[1;31m", "\x1b[m",
}

func TestGeneratedOutputMatchesTmux(t *testing.T) {
	const cols, rows = 24, 10
	reference := startTmux(t, cols, rows)
	generator := joined(rapid.OneOf(sequence(vt100...), sequence(
		"\x1b[%dA", "\x1b[%dB", "\x1b[1J", "\x1b[%dG", "\x1b[%dd", "\x1b[%dE", "\x1b[%dF", "\x1b[%dX", "\x1b[%dP", "\x1b[%dS", "\x1b[%dT",
		"\r\x1b[%dC\x1b[2@", "\x1b[4;1H\x1b[2L", "\x1b[4;1H\x1b[%dM", "\r\x1b[4hinsert\x1b[4l", "\rx\x1b[%db", "\rab\bc",
		"\x1b7\x1b[%d;%dHsaved\x1b8", "\x1b[?6h\x1b[%d;%dHorigin\x1b[?6l", "\x1b[?7lno wrap however long this line may be\x1b[?7h\r",
		"\x1b[?1049h\x1b[Halternate\n\x1b[?1049l", "\x1b[38;2;%d;%d;%dm", "\x1b[48;5;1%d;3;7m", "\x1b[4:3;9;94m", "\x1b[22;23;24;39m",
	)))
	// Wide text comes last: tmux leaves half of a character behind when the other is erased.
	const wide = "\x1b[r\x1b[9;1H\x1b[Jx世界 한글 かな e\u0301 😀 世界世界世界世界"
	for seed := range 150 {
		output := "\x1bc" + generator.Example(seed) + wide[:len(wide)*(seed%2)]
		equal(t, fmt.Sprintf("after %q", output), viewOf(newScreen(cols, rows, output)), reference.feed(output))
	}
}
