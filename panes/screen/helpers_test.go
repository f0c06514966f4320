package screen_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/panes/screen"
)

func TestMain(m *testing.M) {
	// Defaults only: flags on the command line are parsed later and win.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func newScreen(cols, rows int, output ...string) *screen.Screen {
	s := screen.New(screen.Options{Cols: cols, Rows: rows})
	write(s, output...)
	return s
}

func write(s *screen.Screen, output ...string) {
	for _, text := range output {
		_, _ = s.Write([]byte(text))
	}
}

// failer is a *testing.T or a *rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func equal[T any](t failer, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(screen.Style{})); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func cursorAt(s *screen.Screen) screen.Position {
	return screen.Position{X: s.Cursor().X, Y: s.Cursor().Y}
}

// numbered returns the lines from..to-1, each padded to a width with dots.
func numbered(from, to, width int) string {
	var lines strings.Builder
	for n := from; n < to; n++ {
		fmt.Fprintf(&lines, "%05d%s\r\n", n, strings.Repeat(".", width-5))
	}
	return lines.String()
}

// describe lists everything about a screen that a caller can see.
func describe(s *screen.Screen) []string {
	cols, rows := s.Size()
	lines := []string{fmt.Sprintf("%dx%d %+v %+v %q %v %d", cols, rows, s.Cursor(), s.Modes(), s.Title(), s.Statuses(), s.Scrolled())}
	for y := -s.HistoryLen(); y < rows; y++ {
		lines = append(lines, fmt.Sprintf("%q %t", s.AppendRow(nil, y), s.Wrapped(y)))
	}
	return lines
}

func restored(t failer, saved []byte) *screen.Screen {
	t.Helper()
	s, err := screen.Restore(saved)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return s
}
