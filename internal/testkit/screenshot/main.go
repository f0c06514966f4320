// Command screenshot runs `muster demo` in a sandbox, on a pty with an emulator
// at the far end, and saves what is on the screen as a PNG.
//
//	go run ./internal/testkit/screenshot [flags] STEP…
//
// A step is wait:REGEXP, type:TEXT (with Go's escapes) or save:FILE.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"

	"muster/internal/testkit"
	"muster/internal/testkit/sandbox"
	"muster/panes/screen"
)

// settle lets a frame that has begun to arrive finish.
const settle = 150 * time.Millisecond

var (
	cols    = flag.Int("cols", 132, "the terminal's columns")
	rows    = flag.Int("rows", 34, "the terminal's rows")
	light   = flag.Bool("light", false, "use a light colour scheme")
	points  = flag.Float64("size", 20, "the font's size in pixels")
	fonts   = flag.String("fonts", "/usr/share/fonts/truetype/dejavu", "the folder with DejaVu Sans Mono")
	command = flag.String("command", "muster demo", "what to run")
)

func main() {
	flag.Parse()
	os.Exit(sandbox.Run(func() int {
		if err := shoot(flag.Args()); err != nil {
			fmt.Fprintln(os.Stderr, "screenshot:", err)
			return 1
		}
		return 0
	}))
}

type terminal struct {
	pty *os.File

	mu     sync.Mutex
	screen *screen.Screen
}

func shoot(steps []string) (err error) {
	world, err := sandbox.NewWorld()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, world.Close()) }()
	cmd := world.Command(world.Repo, "sh", "-c", "exec "+*command)
	cmd.Env, cmd.SysProcAttr = append(cmd.Env, "TERM=xterm-256color", "COLORTERM=truecolor"), nil
	t := &terminal{screen: screen.New(screen.Options{Cols: *cols, Rows: *rows})}
	t.screen.SetPalette(scheme(*light))
	if t.pty, err = pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(*cols), Rows: uint16(*rows)}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()) }()
	go func() { _, _ = io.Copy(t, t.pty) }() // it ends with the program
	for _, step := range steps {
		if err := t.perform(step); err != nil {
			return fmt.Errorf("%s: %w", step, err)
		}
	}
	return nil
}

func (t *terminal) Write(output []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, _ = t.screen.Write(output)
	_, err := t.pty.Write(t.screen.TakeReplies())
	return len(output), err
}

func (t *terminal) text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.Visible()
}

func (t *terminal) perform(step string) error {
	switch verb, argument, _ := strings.Cut(step, ":"); verb {
	case "wait":
		pattern, err := regexp.Compile(argument)
		if err == nil && !testkit.Poll(30*time.Second, func() bool { return pattern.MatchString(t.text()) }) {
			err = fmt.Errorf("the screen is still:\n%s", t.text())
		}
		return err
	case "type":
		input, err := strconv.Unquote(`"` + argument + `"`)
		if err == nil {
			_, err = t.pty.WriteString(input)
		}
		return err
	case "save":
		time.Sleep(settle)
		t.mu.Lock()
		defer t.mu.Unlock()
		return save(argument, t.screen, scheme(*light))
	}
	return errors.New("it is none of wait, type and save")
}
