package main

import (
	"errors"
	"fmt"

	"muster/internal/testkit"
	"muster/internal/testkit/workload"
)

// manyPanes has a tab for each pane, and an agent in every tenth.
func manyPanes(s *stage, count int) ([]feature, error) {
	err := s.Do("workspace", "create", "--focus", "--", "sh", "-c", "echo aardvark; exec cat")
	for n := 2; err == nil && n <= count; n++ {
		if n%10 == 9 {
			err = s.Do("agent", "start", fmt.Sprint("a", n))
		} else {
			err = s.Do("tab", "create", "--label", fmt.Sprint("tab", n), "--", "sh", "-c", fmt.Sprintf("echo pane-%d.; exec cat", n))
		}
	}
	palette, leave := s.view("f", "Find")
	return []feature{
		s.cli("compatible: yes", "status"),
		s.cli(fmt.Sprint("w1:p", count), "pane", "list"),
		s.cli("tab2", "tab", "list"),
		s.cli("zookeeper", "agent", "list"),
		s.cli("aardvark", "pane", "read", "w1:p1"),
		s.cli("cat", "pane", "process-info", "--pane", "w1:p1"),
		s.cli("finished", "agent", "prompt", "zookeeper", "hello", "--wait"),
		s.web("zookeeper", "/"),
		s.attach(shows("aardvark")),
		inSession("Next tab", nil, s.press(prefix+"n", shows(`pane-2\.`)), s.press(prefix+"p", shows("aardvark"))),
		inSession("Open the palette", nil, palette, leave),
		s.cli("pane_id", "tab", "create", "--", "cat"),
		s.closePane(),
		s.cli("running", "server", "restart").asJob(),
		s.cli("stopped", "server", "stop", "--force").asSingleJob(),
	}, errors.Join(err, s.Do("agent", "start", "zookeeper"))
}

func (s *stage) closePane() feature {
	pane := 1
	return feature{through: "CLI", name: "`pane close`", run: func() error {
		pane++
		return s.Do("pane", "close", fmt.Sprint("w1:p", pane))
	}}
}

// longScrollback fills a pane's history. Only its oldest line holds the word that is searched for.
func longScrollback(s *stage, lines int) ([]feature, error) {
	output := "the zookeeper\r\n" + string(workload.ASCII.Bytes((lines-rows)*(workload.Cols+1))) + "aardvark\r\n"
	// The pane tells its width whenever that changes, by when its history has been wrapped anew.
	const program = `trap 'printf "\r%s columns " $(stty size | cut -d" " -f2)' WINCH; cat ../output; while :; do sleep 3600 & wait; done`
	err := errors.Join(
		testkit.WriteFile(s.Root+"/output", output),
		// Wrapping doubles the rows, and none may be dropped between runs.
		s.AddSettings(fmt.Sprint("scrollback = ", 2*lines)),
		s.Do("workspace", "create", "--focus", "--", "sh", "-c", program),
		s.Do("pane", "wait-output", "w1:p1", "--regex", "aardvark", "--source", "visible"),
	)
	resize := func(width int, pattern string) func() error {
		return s.cause(shows(pattern), func() error {
			s.session.Inspect(func() { s.session.screen.Resize(width, rows) })
			return s.session.Resize(width, rows)
		})
	}
	narrow, widen := resize(80, `\b\d\d columns`), resize(cols, `\d\d\d columns`)
	leave := s.press("q", shows("aardvark"))
	return []feature{
		s.cli("aardvark", "pane", "read", "w1:p1", "--lines", "100"),
		s.cli("zookeeper", "pane", "read", "w1:p1", "--lines", fmt.Sprint(lines)),
		s.cli("zookeeper", "pane", "wait-output", "w1:p1", "--regex", "zoo.eeper"),
		s.attach(shows("aardvark")),
		inSession("Go to the top", nil, s.press(prefix+"[g", shows("the zookeeper")), leave),
		inSession("Search", s.press(prefix+"/zookeep", shows("zookeep")), s.press("\r", shows("the zookeeper")), leave),
		inSession("Wrap to a narrower window", nil, narrow, widen),
		inSession("Unwrap to a wider window", narrow, widen, nil),
		s.cli("running", "server", "restart").asJob(),
	}, err
}
