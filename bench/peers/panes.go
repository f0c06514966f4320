package main

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"muster/bench/rig"
	"muster/internal/testkit/workload"
)

// settling lets the work of opening panes end before they count as idle.
const settling = 2 * time.Second

func fullPanes(sessions []*session) ([]row, error) {
	file, err := sessions[0].store(workload.ASCII, (*lines+workload.Rows)*(workload.Cols+1))
	if err != nil {
		return nil, err
	}
	err = inTurn(sessions, 1, func(s *session) error {
		if err := s.beginWith(*panes, driver.tab); err != nil {
			return err
		}
		return tell(order{Write: file, Sync: true}, s.puppets...)
	})
	if err != nil {
		return nil, err
	}
	time.Sleep(settling)
	return memory(sessions, fmt.Sprintf("Memory, %d panes of %d lines", *panes, *lines), of(0.25, tmux))
}

func memory(sessions []*session, title string, t target) ([]row, error) {
	rss, pss := readings{}, readings{}
	err := inTurn(sessions, 1, func(s *session) error {
		resident, proportional, err := s.Memory()
		if err == nil {
			rss.add(s, resident)
			pss.add(s, proportional)
		}
		return err
	})
	return []row{median(title+", RSS, MB", rss, t), median(title+", PSS, MB", pss, t)}, err
}

// idlePanes times the opening of the panes, and then watches them idle.
func idlePanes(sessions []*session) ([]row, error) {
	if err := inTurn(sessions, 1, (*session).begin); err != nil {
		return nil, err
	}
	started, err := sessions[0].fifo()
	if err != nil {
		return nil, err
	}
	opening := readings{}
	err = inTurn(sessions, *panes-1, func(s *session) error {
		var opened errgroup.Group
		start := time.Now()
		opened.Go(func() error { return s.tab([]string{"sh", "-c", "echo >" + started.Name() + " && exec cat"}) })
		err := awaitLine(started)
		opening.add(s, rig.Millis(time.Since(start)))
		return errors.Join(opened.Wait(), err)
	})
	if err != nil {
		return nil, err
	}
	cpu, err := idleCPU(sessions, fmt.Sprintf("%d panes", *panes))
	if err != nil {
		return nil, err
	}
	rows, err := memory(sessions, fmt.Sprintf("Memory, %d idle panes", *panes), of(0.5, zellij))
	return append(rows, cpu, median("New pane, ms", opening, of(2, tmux))), err
}

// fifo makes a named pipe. It is open for writing too, so that it never reads as ended.
func (s *session) fifo() (*os.File, error) {
	path := s.Root + "/fifo"
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err == nil {
		s.OnClose(file.Close)
	}
	return file, err
}

func awaitLine(fifo *os.File) error {
	if err := fifo.SetReadDeadline(time.Now().Add(*rig.Patience)); err != nil {
		return err
	}
	_, err := fifo.Read(make([]byte, 1))
	return err
}

// idleCPU watches all the sessions over the same time.
func idleCPU(sessions []*session, what string) (row, error) {
	time.Sleep(settling)
	spent := map[*session]func() (time.Duration, error){}
	for _, s := range sessions {
		spent[s] = s.Clock().Start()
	}
	time.Sleep(*idleTime)
	share := readings{}
	return median("Idle CPU, "+what+", % of a core", share, of(0.05)), inTurn(sessions, 1, func(s *session) error {
		used, err := spent[s]()
		if err == nil {
			share.add(s, 100*used.Seconds()/idleTime.Seconds())
		}
		return err
	})
}

func roundTrip(sessions []*session) ([]row, error) {
	if err := inTurn(sessions, 1, (*session).begin); err != nil {
		return nil, err
	}
	wall, cpu := readings{}, readings{}
	err := inTurn(sessions, *calls, func(s *session) error {
		before, start := rig.ChildrenCPU(), time.Now()
		if err := s.list(); err != nil {
			return err
		}
		wall.add(s, rig.Millis(time.Since(start)))
		cpu.add(s, rig.Millis(rig.ChildrenCPU()-before))
		return nil
	})
	return []row{median("CLI round trip, ms", wall, of(2, tmux)), median("CLI round trip, client's CPU, ms", cpu, target{})}, err
}
