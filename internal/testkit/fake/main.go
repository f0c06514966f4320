// Command fake is the scripted agent with faults that flags switch on, and
// with logs of what it receives. Tests get one from testkit.NewFake.
//
// What it does in a turn comes from the script, as for the scripted agent:
// "[[sleep 2s]]" keeps it busy, "[[exit]]" drops to the shell, and the step
// "background" ends a turn with work still running.
package main

import (
	"encoding/json"
	"flag"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"muster/internal/setup/demo/scripted"
)

var (
	logDir         = flag.String("log", "", "append every byte received to `dir`/bytes, and every prompt submitted, as JSON, to dir/prompts")
	startDelay     = flag.Duration("start-delay", 0, "show nothing for this long after starting")
	think          = flag.Duration("think", 0, "work for this long at the start of each turn")
	ignoreEnter    = flag.Duration("ignore-enter", 0, "ignore Enter for this long after a paste")
	dropPastes     = flag.Int("drop-pastes", 0, "drop the first `n` pastes (-1: all), and look busy for a moment after each")
	hint           = flag.String("hint", "", "show faint `text` in the empty composer")
	menu           = flag.Bool("menu", false, "start at a menu that no rule knows, with no status report; Enter closes it")
	menuOnPaste    = flag.Bool("menu-on-paste", false, "open that menu when the first paste arrives")
	dialog         = flag.Bool("dialog", false, "start at a trust dialog, reported as blocked; Enter closes it")
	noStatus       = flag.Bool("no-status", false, "send no OSC 7501 reports")
	hideBackground = flag.Bool("hide-background", false, "do not report background work")
	drift          = flag.Bool("drift", false, "show an unfamiliar three-line status bar that never changes")
)

const flicker = 100 * time.Millisecond

var (
	menuScreen   = []string{"Choose a flavour", "", "  (*) Vanilla", "  ( ) Liquorice"}
	dialogScreen = []string{"Trust this folder?", "", "❯ 1. Yes", "  2. No"}
)

// fake holds what the faults remember.
type fake struct {
	scripted.Agent
	pastedAt time.Time
}

func main() {
	flag.Parse()
	f := &fake{}
	f.Hint, f.Think, f.Intercept, f.Withhold = *hint, *think, f.intercept, f.withhold
	if *logDir != "" {
		f.Input = io.TeeReader(os.Stdin, openLog("bytes"))
		prompts := json.NewEncoder(openLog("prompts"))
		f.Submitted = func(prompt string) {
			if err := prompts.Encode(prompt); err != nil {
				log.Fatal(err)
			}
		}
	}
	if *drift {
		f.Footer = []string{"⣾ Cogitating", "context 12% ▕██        ▏", "main · 3 files changed"}
	}
	if *menu {
		f.Overlay = menuScreen
	}
	if *dialog {
		f.Overlay = dialogScreen
	}
	time.Sleep(*startDelay)
	os.Exit(f.Run(strings.Join(flag.Args(), " ")))
}

func openLog(name string) *os.File {
	file, err := os.OpenFile(filepath.Join(*logDir, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		log.Fatal(err)
	}
	return file
}

func (f *fake) intercept(in scripted.Input) bool {
	switch {
	case f.Overlay != nil:
		if in.Key == scripted.Enter {
			f.Overlay = nil
			f.Report(scripted.Status{State: scripted.Idle})
		}
		return true
	case in.Key == scripted.Paste && *menuOnPaste:
		*menuOnPaste = false
		f.Report(scripted.Status{State: scripted.Cleared})
		f.Overlay = menuScreen
		return true
	case in.Key == scripted.Paste && *dropPastes != 0:
		*dropPastes--
		f.Report(scripted.Status{State: scripted.Working})
		f.After(flicker, func() { f.Report(scripted.Status{State: scripted.Idle}) })
		return true
	case in.Key == scripted.Paste:
		f.pastedAt = time.Now()
	}
	return in.Key == scripted.Enter && time.Since(f.pastedAt) < *ignoreEnter
}

func (f *fake) withhold(s scripted.Status) bool {
	if f.Overlay != nil && s.State == scripted.Idle {
		if *dialog {
			f.Report(scripted.Status{State: scripted.Blocked, Message: dialogScreen[0]})
		}
		return true
	}
	return *noStatus || *hideBackground && s.ID != ""
}
