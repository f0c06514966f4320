package plan

import (
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/ast"

	"muster/markdown"
)

type lineKind uint8

const (
	prose   lineKind = iota // a line of a paragraph
	heading                 // outside any list or quotation
	item                    // the first line of a list item
	code                    // a whole code block
	other                   // HTML or a rule
)

// line is a piece of a document as CommonMark sees it.
type line struct {
	kind      lineKind
	text      string // without markers of block structure
	level     int    // of a heading
	depth     int    // how many list items hold it, its own included
	list      int    // where the list that holds it starts
	ordinal   string // of the item that holds it, in a numbered list
	continues bool   // it is not the first line of its paragraph
	quoted    bool
	language  string // of code
	offset    int    // where its first source line starts
	number    int
}

// document is Markdown laid flat. Only the parser decides what is a heading, an
// item or code, so an example in a fence is never taken for a task.
type document struct {
	source string
	lines  []line
}

func parse(source string) (*document, error) {
	var cleaned strings.Builder
	for text := range strings.Lines(source) {
		// Pasted text has colour codes, and no-break spaces that would hide its markers.
		if strings.Contains(text, "\x1b") {
			text = ansi.Strip(text)
		}
		rest := strings.TrimLeft(text, " \t\u00a0#>-+*.)0123456789")
		opening := strings.ReplaceAll(text[:len(text)-len(rest)], "\u00a0", " ")
		cleaned.WriteString(opening + rest)
	}
	doc := &document{source: cleaned.String()}
	if err := markdown.CheckNesting(doc.source); err != nil {
		return nil, err
	}
	doc.flatten(markdown.Blocks(doc.source), line{})
	return doc, nil
}

func (doc *document) flatten(parent ast.Node, within line) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		l, segments := within, node.Lines()
		switch node := node.(type) {
		case *ast.List:
			doc.flattenList(node, l)
		case *ast.Blockquote:
			l.quoted = true
			doc.flatten(node, l)
		case *ast.FencedCodeBlock:
			l.kind, l.text = code, doc.content(node)
			if node.Info != nil {
				l.language, _, _ = strings.Cut(strings.ToLower(doc.source[node.Info.Segment.Start:node.Info.Segment.Stop]), " ")
			}
			doc.add(l, node.Pos())
		case *ast.CodeBlock:
			l.kind, l.text, l.language = code, doc.content(node), "indented"
			doc.add(l, node.Pos())
		case *ast.Heading, *ast.Paragraph, *ast.TextBlock:
			for i := range segments.Len() {
				segment := segments.At(i)
				l.kind, l.text, l.continues = prose, tidy(doc.source[segment.Start:segment.Stop]), i > 0
				if h, ok := node.(*ast.Heading); ok && l.depth == 0 && !l.quoted && doc.isHeading(h, i) {
					l.kind, l.level = heading, h.Level
				} else if i == 0 && node.PreviousSibling() == nil && parent.Kind() == ast.KindListItem {
					l.kind = item
				}
				doc.add(l, segment.Start)
			}
		default:
			l.kind = other
			doc.add(l, node.Pos())
		}
	}
}

var writtenNumber = pattern(`^\s*(\d+)[.)]`)

// flattenList gives items the numbers that they are written with, unless those do not rise, as in "1. 1. 1.".
func (doc *document) flattenList(list *ast.List, within line) {
	within.depth, within.list, within.ordinal = within.depth+1, list.Pos(), ""
	number := list.Start - 1
	for node := list.FirstChild(); node != nil; node = node.NextSibling() {
		if list.IsOrdered() {
			number++
			if match := writtenNumber().FindStringSubmatch(doc.source[max(node.Pos(), 0):]); match != nil {
				number = max(number, atoi(match[1]))
			}
			within.ordinal = strconv.Itoa(number)
		}
		doc.flatten(node, within)
	}
}

// isHeading sets aside fields that became a heading only because a rule follows them at once.
func (doc *document) isHeading(h *ast.Heading, i int) bool {
	segment := h.Lines().At(i)
	start, _ := markdown.Line(doc.source, segment.Start)
	if strings.Contains(doc.source[start:segment.Start], "#") {
		return true
	}
	return i == h.Lines().Len()-1 && len(fieldsOf(doc.source[segment.Start:segment.Stop])) == 0
}

// tidy trims a line and undoes the odd spaces that pasting leaves.
func tidy(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch r {
		case '\u00a0', '\u202f', '\t':
			return ' '
		case '\u200b', '\ufeff', '\ufe0f':
			return -1
		}
		return r
	}, text))
}

func (doc *document) content(node ast.Node) string {
	var text strings.Builder
	for i := range node.Lines().Len() {
		segment := node.Lines().At(i)
		text.WriteString(doc.source[segment.Start:segment.Stop])
	}
	return strings.TrimSpace(text.String())
}

func (doc *document) add(l line, at int) {
	previous := line{number: 1}
	if len(doc.lines) > 0 {
		previous = doc.lines[len(doc.lines)-1]
	}
	l.offset, _ = markdown.Line(doc.source, min(max(at, previous.offset), len(doc.source)))
	l.number = previous.number + strings.Count(doc.source[previous.offset:l.offset], "\n")
	doc.lines = append(doc.lines, l)
}

func (doc *document) where(i int) string { return "line " + strconv.Itoa(doc.lines[i].number) }

// raw returns the source of lines [from, to).
func (doc *document) raw(from, to int) string {
	if from >= to {
		return ""
	}
	if to == len(doc.lines) {
		return doc.source[doc.lines[from].offset:]
	}
	return doc.source[doc.lines[from].offset:doc.lines[to].offset]
}

// text is raw without the blank lines and rules that part it from what follows.
func (doc *document) text(from, to int) string {
	for to > from && doc.isRule(to-1) {
		to--
	}
	return markdown.Trim(doc.raw(from, to))
}

func (doc *document) isRule(i int) bool {
	return doc.lines[i].kind == other && strings.Trim(doc.raw(i, i+1), "-*_ \n") == ""
}

// end returns the index after the section or list item that starts at i.
func (doc *document) end(i int) int {
	first := doc.lines[i]
	for i++; i < len(doc.lines); i++ {
		l := doc.lines[i]
		if first.kind == heading && l.kind == heading && l.level <= first.level ||
			first.kind == item && (l.depth < first.depth || l.kind == item && l.depth == first.depth) {
			break
		}
	}
	return i
}

// paragraph joins the lines of the paragraph that starts at i, and returns the index after it.
func (doc *document) paragraph(i int) (string, int) {
	parts := []string{doc.lines[i].text}
	for i++; i < len(doc.lines) && doc.lines[i].continues && len(fieldsOf(doc.lines[i].text)) == 0; i++ {
		parts = append(parts, doc.lines[i].text)
	}
	return strings.Join(parts, " "), i
}

// outline holds, by level, the index plus one of each heading above a line.
type outline [7]int

func (o *outline) enter(i int, l line) {
	if l.kind == heading {
		o[l.level] = i + 1
		clear(o[l.level+1:])
	}
}

// nearest returns the text and index of the innermost heading that match accepts, or -1.
func (doc *document) nearest(o outline, match func(string) bool) (string, int) {
	for level := len(o) - 1; level > 0; level-- {
		if i := o[level] - 1; i >= 0 && match(doc.lines[i].text) {
			return doc.lines[i].text, i
		}
	}
	return "", -1
}
