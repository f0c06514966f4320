// Package markdown reads Markdown files as people save them: any byte order
// mark, any line endings, and optional YAML front matter.
package markdown

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Errorf returns an error about a line, counted from 1. It reads "LINE: cause",
// to follow a file's name and a colon.
func Errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%d: %w", line, fmt.Errorf(format, args...))
}

// Decode returns a file's text, with "\n" for line endings.
func Decode(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", Errorf(1, "%w", err)
	}
	content, number := Newlines(string(data)), 0
	for line := range strings.Lines(content) {
		if number++; !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", Errorf(number, "this is not UTF-8 text; save the file as UTF-8")
		}
	}
	return content, nil
}

// Newlines makes every line ending "\n".
func Newlines(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}

// Trim drops blank lines from both ends, keeping the first line's indentation.
func Trim(s string) string {
	s = strings.TrimRight(s, " \t\n")
	first := len(s) - len(strings.TrimLeft(s, " \t\n"))
	return s[strings.LastIndexByte(s[:first], '\n')+1:]
}

// Split separates front matter from the body. The front matter is a mapping,
// empty if there is none, whose line numbers are the file's.
func Split(content string) (front *yaml.Node, body string, err error) {
	front = &yaml.Node{Kind: yaml.MappingNode}
	start := len(content) - len(strings.TrimLeft(content, " \t\n"))
	opening, rest, _ := strings.Cut(content[start:], "\n")
	if strings.TrimSpace(opening) != "---" {
		return front, content, nil
	}
	firstLine, end := strings.Count(content[:start], "\n")+1, 0
	for line := range strings.Lines(rest) {
		if strings.TrimRight(line, " \t\n") != "---" {
			end += len(line)
			continue
		}
		var document yaml.Node
		if err := yaml.Unmarshal([]byte(strings.Repeat("\n", firstLine)+rest[:end]), &document); err != nil {
			return nil, "", yamlError(err, firstLine)
		}
		if len(document.Content) > 0 {
			front = document.Content[0]
		}
		if front.Kind != yaml.MappingNode {
			return nil, "", Errorf(front.Line, "the front matter must be lines of `key: value`")
		}
		front.HeadComment = strings.TrimSpace(document.HeadComment + "\n" + front.HeadComment)
		front.FootComment = strings.TrimSpace(front.FootComment + "\n" + document.FootComment)
		return front, rest[end+len(line):], nil
	}
	return nil, "", Errorf(firstLine, "the front matter has no closing ---")
}

func yamlError(err error, line int) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if number, rest, ok := strings.Cut(strings.TrimPrefix(cause, "line "), ": "); ok {
		if n, err := strconv.Atoi(number); err == nil {
			line, cause = n, rest
		}
	}
	return Errorf(line, "the front matter is not YAML: %s", cause)
}

var blockParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))
})

// CheckNesting refuses text that would cost the parser far more than its size:
// the parser visits every open list again at each marker and each blank line.
func CheckNesting(source string) error {
	const maxMarkers, maxVisits = 500, 1 << 20
	number, depth, visits := 0, 0, 0
	for line := range strings.Lines(source) {
		number++
		opening := line[:len(line)-len(strings.TrimLeft(line, " \t>-+*.)0123456789"))]
		markers := strings.Count(opening, ">") + len(strings.Fields(opening))
		if strings.Trim(line, " \t>\n") == "" {
			visits += depth
		} else {
			depth = markers + strings.Count(opening, " ")/2 + strings.Count(opening, "\t")*2
		}
		if markers > maxMarkers || visits > maxVisits {
			return Errorf(number, "lists or quotations are nested too deeply")
		}
	}
	return nil
}

// Blocks parses CommonMark's block structure, and leaves inline markup as text.
// The source should have passed CheckNesting.
func Blocks(source string) ast.Node {
	return blockParser().Parse(text.NewReader([]byte(source)))
}

// Line returns the bounds of the line that holds offset, without its newline.
func Line(source string, offset int) (start, end int) {
	start = strings.LastIndexByte(source[:offset], '\n') + 1
	if n := strings.IndexByte(source[offset:], '\n'); n >= 0 {
		return start, offset + n
	}
	return start, len(source)
}
