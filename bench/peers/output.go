package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"muster/bench/rig"
	"muster/internal/testkit/workload"
)

func drain(sessions []*session) (rows []row, _ error) {
	if err := inTurn(sessions, 1, (*session).begin); err != nil {
		return nil, err
	}
	var costs []row
	for name := range strings.SplitSeq(*loads, ",") {
		at := slices.IndexFunc(workload.All(), func(w workload.Workload) bool { return w.Name == name })
		if at < 0 {
			return rows, fmt.Errorf("-workloads: %q is not one of ascii, sgr, cjk, tui", name)
		}
		file, err := sessions[0].store(workload.All()[at], *megabytes*1e6)
		if err != nil {
			return rows, err
		}
		wall, cpu := readings{}, readings{}
		err = inTurn(sessions, *rounds, func(s *session) error {
			spent := s.Clock().Start()
			took, err := s.timeOrder(order{Write: file, Sync: true})
			if err != nil {
				return err
			}
			used, err := spent()
			if wall.add(s, took.Seconds()); s.name != bare {
				cpu.add(s, used.Seconds())
			}
			return err
		})
		if err != nil {
			return rows, err
		}
		title := fmt.Sprintf("Drain %d MB of %s", *megabytes, name)
		rows = append(rows, median(title+", s", wall, of(0.5, tmux, zellij)))
		costs = append(costs, median(title+", CPU s", cpu, target{}))
	}
	return append(rows, costs...), nil
}

func quietEcho(sessions []*session) ([]row, error) {
	took, err := echo(sessions, 0, nil)
	return []row{median("Key echo, quiet, p50, ms", took, of(2, tmux)), {"Key echo, quiet, p99, ms", took, 99, target{}}}, err
}

func hiddenFloodEcho(sessions []*session) ([]row, error) {
	return floodEcho(sessions, "hidden", driver.tab)
}

func tiledFloodEcho(sessions []*session) ([]row, error) {
	return floodEcho(sessions, "tiled", driver.split)
}

func floodEcho(sessions []*session, how string, open func(driver, []string) error) ([]row, error) {
	took, err := echo(sessions, *floods, open)
	title := fmt.Sprintf("Key echo, %d %s panes flooding", *floods, how)
	return []row{median(title+", p50, ms", took, of(0.25, tmux)), {title + ", p99, ms", took, 99, of(0.5, tmux)}}, err
}

// echo times keys in one pane while others flood. Only the subject whose turn it is floods.
func echo(sessions []*session, others int, open func(driver, []string) error) (readings, error) {
	file, err := sessions[0].store(workload.ASCII, 4e6)
	if err != nil {
		return nil, err
	}
	err = inTurn(sessions, 1, func(s *session) error {
		if err := s.beginWith(1+others, open); err != nil {
			return err
		}
		_, err := s.timeOrder(order{Echo: true})
		return err
	})
	if err != nil {
		return nil, err
	}
	took, pauses := readings{}, rand.New(rand.NewPCG(1, 2))
	return took, inTurn(sessions, *rounds, func(s *session) error {
		if err := tell(order{Flood: file}, s.puppets[:others]...); err != nil {
			return err
		}
		time.Sleep(200 * time.Millisecond) // for the floods to fill every buffer
		for range *keys {
			time.Sleep(10*time.Millisecond + time.Duration(pauses.Int64N(int64(10*time.Millisecond))))
			delay, err := s.timeKey()
			if err != nil {
				return err
			}
			took.add(s, rig.Millis(delay))
		}
		return tell(order{Stop: true, Sync: true}, s.puppets[:others]...)
	})
}

// beginWith begins a session with a puppet in each of so many panes.
func (s *session) beginWith(count int, open func(driver, []string) error) error {
	err := s.begin()
	for err == nil && len(s.puppets) < count {
		err = s.addPuppet(func(argv []string) error { return open(s.driver, argv) })
	}
	return err
}
