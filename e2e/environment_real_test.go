package e2e

import (
	"strings"
	"testing"

	"muster/internal/testkit/clis"
	"muster/internal/testkit/sandbox"
)

// firstRequest starts a task, and returns all that its CLI first sends to the model.
func firstRequest(s *sandbox.Sandbox) (text string) {
	relay := s.Model.Relay()
	s.JSON("dispatch", "Do it").OK()
	s.Eventually("the CLI asks the model", func() bool {
		waiting, _ := relay.Waiting()
		for _, request := range waiting {
			text = request.System() + request.News(true)
		}
		return text != ""
	})
	return text
}

func TestTheModelGetsIgnoredInstructions(t *testing.T) {
	clis.Each(t, func(t *testing.T, cli clis.CLI) {
		s := sandbox.New(t, sandbox.WithCLI(cli))
		files := map[string][]string{
			"claude": {"CLAUDE.local.md", "CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules/style.md"},
			"codex":  {"AGENTS.override.md"},
			"pi":     {"AGENTS.md"},
		}[cli.Kind]
		s.Write(".git/info/exclude", strings.Join(files, "\n"))
		for _, file := range files {
			s.Write(file, "Heed the words of "+file+".\n")
		}
		sent := firstRequest(s)
		for _, file := range files {
			if !strings.Contains(sent, "Heed the words of "+file+".") {
				t.Errorf("the model was not sent %s", file)
			}
		}
	})
}
