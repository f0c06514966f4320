// Package markdown reads Markdown files as people save them: any byte order
// mark, any line endings, and optional YAML front matter.
package markdown

import (
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// LineError is about a line, counted from 1. It reads "LINE: cause", to follow a file's name and a colon.
type LineError struct {
	line  int
	cause error
}

func (e *LineError) Error() string { return fmt.Sprintf("%d: %v", e.line, e.cause) }
func (e *LineError) Unwrap() error { return e.cause }

// Errorf returns a LineError.
func Errorf(line int, format string, args ...any) error {
	return &LineError{line, fmt.Errorf(format, args...)}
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
