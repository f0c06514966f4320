package config

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// entry is a table's header or an assignment, and where it is in a file.
type entry struct {
	header bool
	// key is in full; its first depth parts are those of the table.
	key   []string
	depth int
	// line is where its first line starts, and keyEnd where its key ends.
	line, keyEnd int
}

// entries returns nothing for text that is not TOML.
func entries(text []byte) (found []entry) {
	var parser unstable.Parser
	var table []string
	for parser.Reset(text); parser.NextExpression(); {
		node := parser.Expression()
		e := entry{header: node.Kind != unstable.KeyValue}
		if !e.header {
			e.key, e.depth = slices.Clone(table), len(table)
		}
		for parts := node.Key(); parts.Next(); {
			part := parts.Node()
			e.key, e.keyEnd = append(e.key, string(part.Data)), int(part.Raw.Offset+part.Raw.Length)
		}
		if e.line = bytes.LastIndexByte(text[:e.keyEnd], '\n') + 1; e.header {
			table, e.depth = e.key, len(e.key)
		}
		found = append(found, e)
	}
	if parser.Error() != nil {
		return nil
	}
	return found
}

// end is where the entry stops, before any comment: the first place up to which it parses.
func (e entry) end(text []byte) int {
	for at := e.keyEnd; at < len(text); at++ {
		if (text[at] == '#' || text[at] == '\n') && entries(bytes.TrimRight(text[e.line:at], "\r")) != nil {
			return len(bytes.TrimRight(text[:at], " \t\r"))
		}
	}
	return len(text)
}

// assign returns a file with one key set to a TOML value, beside its siblings if it is new.
func assign(text []byte, key []string, value string) []byte {
	newline := "\n"
	if bytes.Contains(text, []byte("\r\n")) {
		newline = "\r\n"
	}
	if len(text) > 0 && text[len(text)-1] != '\n' {
		text = slices.Concat(text, []byte(newline))
	}
	splice := func(from, to int, with string) []byte { return slices.Concat(text[:from], []byte(with), text[to:]) }
	found, parent := entries(text), key[:len(key)-1]
	for _, e := range found {
		if !e.header && slices.Equal(e.key, key) {
			return splice(e.keyEnd, e.end(text), " = "+value)
		}
	}
	for _, e := range slices.Backward(found) {
		sibling := !e.header && len(e.key) > len(parent) && e.depth <= len(parent) && slices.Equal(e.key[:len(parent)], parent)
		if sibling || e.header && slices.Equal(e.key, parent) {
			next := e.end(text)
			next += bytes.IndexByte(text[next:], '\n') + 1
			return splice(next, next, joinKey(key[e.depth:])+" = "+value+newline)
		}
	}
	line := joinKey(key[len(parent):]) + " = " + value + newline
	switch {
	case len(parent) > 0 && len(text) > 0:
		line = newline + "[" + joinKey(parent) + "]" + newline + line
	case len(parent) > 0:
		line = "[" + joinKey(parent) + "]" + newline + line
	case len(found) > 0:
		// Above the first table, and the comments that belong to it.
		at := regexp.MustCompile(`(?m:^[ \t]*#.*\n)*\z`).FindIndex(text[:found[0].line])[0]
		return splice(at, at, line+newline)
	}
	return splice(len(text), len(text), line)
}

// remove returns a file without the lines that set a key or anything under it.
func remove(text []byte, key []string) []byte {
	for _, e := range slices.Backward(entries(text)) {
		if len(e.key) >= len(key) && slices.Equal(e.key[:len(key)], key) {
			_, rest, _ := bytes.Cut(text[e.end(text):], []byte("\n"))
			text = slices.Concat(text[:e.line], rest)
		}
	}
	return text
}

func joinKey(key []string) string {
	key = slices.Clone(key)
	for i, part := range key {
		if !regexp.MustCompile(`^[\w-]+$`).MatchString(part) {
			key[i] = Quote(part)
		}
	}
	return strings.Join(key, ".")
}
