// Command peers measures muster beside tmux, zellij and a bare pty, and prints
// each figure against its target. docs/performance.md gives the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"

	"muster/bench/rig"
)

var (
	peers     = flag.String("peers", "tmux,zellij,pty", "what to measure beside muster")
	rounds    = flag.Int("rounds", 3, "turns that each subject takes at draining and at echoing")
	megabytes = flag.Int("mb", 50, "megabytes to drain")
	loads     = flag.String("workloads", "ascii,sgr,cjk,tui", "what to drain")
	keys      = flag.Int("keys", 100, "keys to echo in each round")
	floods    = flag.Int("floods", 8, "panes that flood while keys are echoed")
	panes     = flag.Int("panes", 50, "panes, for memory, idle CPU and opening")
	lines     = flag.Int("lines", 10_000, "lines of scrollback")
	agents    = flag.Int("agents", 30, "idle agents")
	idleTime  = flag.Duration("idle", 10*time.Second, "how long to watch idle CPU")
	calls     = flag.Int("calls", 101, "CLI calls and prompts to time")
)

// measure gets an unstarted session for each subject that it applies to.
type measure struct {
	name    string
	applies func(subject) bool
	take    func([]*session) ([]row, error)
}

func measures() []measure {
	all := func(subject) bool { return true }
	multiplexers := func(s subject) bool { return s.name != bare }
	return []measure{
		{"drain", all, drain},
		{"echo", all, quietEcho},
		{"echo-hidden", multiplexers, hiddenFloodEcho},
		{"echo-tiled", multiplexers, tiledFloodEcho},
		{"full", multiplexers, fullPanes},
		{"idle", multiplexers, idlePanes},
		{"cli", multiplexers, roundTrip},
		{"agents", func(s subject) bool { return s.name == muster }, idleAgents},
		{"dispatch", func(s subject) bool { return s.name == muster }, dispatch},
	}
}

func main() {
	if len(os.Args) == 3 && os.Args[1] == puppetVerb {
		rig.Note("%v", bePuppet(os.Args[2]))
		os.Exit(1)
	}
	rig.Main(report)
}

func report() error {
	chosen, err := rig.Chosen(measures(), func(m measure) string { return m.name })
	if err != nil {
		return err
	}
	subjects, about, err := findSubjects(strings.FieldsFunc(*peers, func(r rune) bool { return r == ',' }))
	if err != nil {
		return err
	}
	machine, began := rig.Machine(), time.Now()
	var rows []row
	var failures error
	for _, m := range chosen {
		start := time.Now()
		taken, err := m.run(subjects)
		if rows = append(rows, taken...); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", m.name, err))
		}
		rig.Note("%s took %.0f s", m.name, time.Since(start).Seconds())
	}
	fmt.Printf("%s. The run took %.0f s.\n\n", strings.Join(append([]string{machine}, about...), "; "), time.Since(began).Seconds())
	rig.Table(table(subjects, rows))
	return failures
}

func (m measure) run(subjects []subject) (_ []row, err error) {
	var sessions []*session
	for _, subject := range subjects {
		if !m.applies(subject) {
			continue
		}
		s, failed := newSession(m.name, subject)
		if failed != nil {
			return nil, failed
		}
		defer func() { err = errors.Join(err, s.Close()) }()
		sessions = append(sessions, s)
	}
	return m.take(sessions)
}

// inTurn gives each session a turn, so many times over, so that a change in
// the machine's speed falls on all of them. Each round begins with the next.
func inTurn(sessions []*session, times int, turn func(*session) error) error {
	for round := range times {
		for i := range sessions {
			s := sessions[(round+i)%len(sessions)]
			if err := turn(s); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	return nil
}
