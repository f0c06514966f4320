package main

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestCommandReferenceIsCurrent(t *testing.T) {
	saved, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	var current strings.Builder
	if writeManual(markdownManual{&current}, newCLI().root()); current.String() != string(saved) {
		t.Error("docs/commands.md does not match the command tree; run `make docs`")
	}
}

func TestManualKeepsHelpAsText(t *testing.T) {
	shown := &cobra.Command{Use: "say WORD…", Short: "Say <it>", Long: ".SH not a `<heading>` \\n", GroupID: "g", Run: func(*cobra.Command, []string) {}}
	shown.Flags().StringP("mode", "m", "loud", "the `way`: loud|soft")
	root := &cobra.Command{Use: "muster"}
	root.AddGroup(&cobra.Group{ID: "g", Title: "Speech:"})
	root.AddCommand(shown, &cobra.Command{Use: "secret", Hidden: true, GroupID: "g", Run: shown.Run})

	var markdown, roff strings.Builder
	writeManual(markdownManual{&markdown}, root)
	writeManual(roffManual{&roff}, root)
	for page, wanted := range map[string][]string{
		markdown.String(): {"## Speech\n", "muster say WORD…", `Say \<it>.`, "`<heading>`", "| `-m, --mode way` | the way: loud\\|soft (default \"loud\") |"},
		roff.String():     {".SH SPEECH\n", `.SS muster say WORD\[u2026]`, `\&.SH not a \(ga<heading>\(ga \en`, `.B \-m, \-\-mode way`},
	} {
		for _, want := range wanted {
			if !strings.Contains(page, want) {
				t.Errorf("%q is not in:\n%s", want, page)
			}
		}
		if strings.Contains(page, "secret") {
			t.Errorf("a hidden command is in:\n%s", page)
		}
	}
}
