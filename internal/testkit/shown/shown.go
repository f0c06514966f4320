// Package shown finds the muster commands that the documentation and the skills show, so that tests can try them.
package shown

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"muster/internal/testkit"
)

// Command is one `muster …`, less that first word.
type Command struct {
	// Where is the file and line.
	Where string
	Text  string
	// Inline is set for a mention within a sentence or a table, which may name a command without its arguments.
	Inline bool
}

// Code is a code block or a code span.
type Code struct {
	Line     int
	Language string
	Text     string
	Inline   bool
}

// Pages returns the Markdown files that users read, relative to the module.
func Pages(tb testing.TB) (pages []string) {
	for _, pattern := range []string{"README.md", "docs/*.md", "skills/*/SKILL.md"} {
		found, err := filepath.Glob(filepath.Join(testkit.Root(), pattern))
		if err != nil {
			tb.Fatal(err)
		}
		for _, path := range found {
			pages = append(pages, strings.TrimPrefix(path, testkit.Root()+"/"))
		}
	}
	return pages
}

// CodeIn returns a page's code, in order.
func CodeIn(tb testing.TB, page string) (all []Code) {
	source, err := os.ReadFile(filepath.Join(testkit.Root(), page))
	if err != nil {
		tb.Fatal(err)
	}
	lineAt := func(offset int) int { return 1 + bytes.Count(source[:offset], []byte("\n")) }
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error
		switch kind := node.Kind(); {
		case !entering:
		case kind == ast.KindCodeSpan && node.HasChildren():
			code := Code{Line: lineAt(node.FirstChild().(*ast.Text).Segment.Start), Inline: true}
			for part := node.FirstChild(); part != nil; part = part.NextSibling() {
				code.Text += strings.ReplaceAll(string(part.(*ast.Text).Value(source)), "\n", " ")
			}
			all = append(all, code)
		case (kind == ast.KindCodeBlock || kind == ast.KindFencedCodeBlock) && node.Lines().Len() > 0:
			code := Code{Line: lineAt(node.Lines().At(0).Start), Text: string(node.Lines().Value(source))}
			if fenced, ok := node.(*ast.FencedCodeBlock); ok {
				code.Language = string(fenced.Language(source))
			}
			all = append(all, code)
		}
		return ast.WalkContinue, nil
	})
	return all
}

// command matches muster where a shell would take it for a program, up to the next operator or comment.
// Two spaces end it too, as a column of explanation follows them.
var command = regexp.MustCompile(`(?m)(?:^\s*(?:\$ )?|\$\(|&& |\|\| |\| |; | -- )(?:[A-Z_]+=\S* )*muster((?: (?:"[^"]*"|'[^']*'|\\\n *|\$\([^)]*\)|<[\w-]+>|\w\\?\|\w|\([^)\n]*\)|[^\s"'|&;<>#)])+)*)(?:$|[\s;)])`)

// Commands returns a page's commands, in order. Blocks in a language other than the shell's, such as text, have none.
func Commands(tb testing.TB, page string) (all []Command) {
	for _, code := range CodeIn(tb, page) {
		if !slices.Contains([]string{"", "sh", "bash", "shell", "console"}, code.Language) {
			continue
		}
		for _, at := range command.FindAllStringSubmatchIndex(code.Text, -1) {
			all = append(all, Command{
				Where:  fmt.Sprintf("%s:%d", page, code.Line+strings.Count(code.Text[:at[2]], "\n")),
				Text:   strings.TrimSuffix(strings.TrimSpace(strings.ReplaceAll(code.Text[at[2]:at[3]], "\\\n", "")), " 2"),
				Inline: code.Inline,
			})
		}
	}
	return all
}

// Synopsis reports whether the command is a pattern to fill in, with brackets, choices or words in capitals.
func (c Command) Synopsis() bool {
	unquoted := regexp.MustCompile(`"[^"]*"|'[^']*'`).ReplaceAllString(c.Text, "")
	return regexp.MustCompile(`[\[(<…|]|\.\.\.|(^|[ =:])[A-Z]+($|[ =:])`).MatchString(unquoted)
}
