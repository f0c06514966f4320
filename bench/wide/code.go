package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"muster/bench/rig"
	"muster/internal/testkit"
	"muster/internal/testkit/sandbox"
)

// change takes one task from its start to its landing. Its work is a shell
// command, whose diff must end with the word zookeeper.
func (s *stage) change(command string) []feature {
	run := s.cli("ready", "run", "Change it"+sandbox.Script("", "sh "+command, "commit Change it", "finish done Changed it"), "--json")
	run.name = "`run`, from the task to ready"
	open, leave := s.view("r", `\d+ files?  `)
	return []feature{
		s.cli("running", "server", "start").asSingleJob(),
		run.asSingleJob(),
		s.cli("zookeeper", "diff", "t1"),
		s.cli("z.txt", "diff", "t1", "--stat"),
		s.cli("ready", "task", "show", "t1"),
		s.cli("Changed it", "collect", "r1"),
		s.mcp("Changed it", "runs", arguments{"action": "collect", "id": "r1"}),
		s.web("Change it", "/tasks/t1"),
		s.web("Changed it", "/runs/r1"),
		s.attach(statusLine()),
		inSession("Open the review", nil, open, leave),
		inSession("Go to the review's end", open, s.press("G", shows(`\+ ?zookeeper`)), leave),
		s.cli("t1", "land", "t1").asSingleJob(),
	}
}

func manyFiles(s *stage, count int) ([]feature, error) {
	var stream strings.Builder
	text := newProse()
	stream.WriteString("commit refs/heads/main\ncommitter Tester <tester@example.com> 1700000000 +0000\ndata 4\nGrow\nfrom refs/heads/main^0\n")
	for n := range count {
		fmt.Fprintf(&stream, "M 644 inline part%d/pkg%d/file%d.txt\ndata <<END\n%s\nEND\n", n/1000, n/25, n, text.words(30))
	}
	err := errors.Join(s.git(strings.NewReader(stream.String()), "fast-import"), s.git(nil, "reset", "--hard"))
	return s.change("{ seq 200; echo zookeeper; } >z.txt"), err
}

func (s *stage) git(input io.Reader, args ...string) error {
	cmd := s.Command(s.Repo, "git", args...)
	cmd.Stdin = input
	_, err := rig.Output(cmd)
	return err
}

// longDiff replaces every other line in files of 200 lines.
func longDiff(s *stage, changed int) (_ []feature, err error) {
	const length = 200
	text := newProse()
	for n := range max(1, changed/length) {
		var old, edited strings.Builder
		for line := range length {
			code := fmt.Sprintf("\t%s(%q)\n", text.words(1), text.words(6))
			if old.WriteString(code); line%2 == 0 {
				code = fmt.Sprintf("\treturn %q\n", text.words(7))
			}
			edited.WriteString(code)
		}
		name := fmt.Sprintf("/src/part%04d.go", n)
		err = errors.Join(err, testkit.WriteFile(s.Repo+name, old.String()), testkit.WriteFile(s.Root+"/edited"+name, edited.String()))
	}
	err = errors.Join(err, testkit.WriteFile(s.Root+"/edited/z.txt", "zookeeper\n"), s.git(nil, "add", "."), s.git(nil, "commit", "-m", "Grow"))
	return s.change("cp -R " + s.Root + "/edited/. ."), err
}
