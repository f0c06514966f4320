package plan

import (
	"path"
	"slices"
	"strings"
)

var (
	fileAction    = pattern(`^[*_]*([a-z/ ]{1,24})[*_]*:[*_]*\s+`)
	fileRemark    = pattern(`\s\([^)]*\)|\s[—–-]+\s.*$`)
	lineNumbers   = pattern(`(?::|#L)[~\d].*$|::.*$`)
	fileName      = pattern(`^[\pL\pN_.@(\[][^\s"'<>|=]*$`)
	fileExtension = pattern(`\.[a-z][a-z0-9]{0,9}$|file$`)
)

// filesIn reads one line of a list of files: "Modify: `a.go:40-90` (the parser)".
func filesIn(text string) []string {
	if match := fileAction().FindStringSubmatch(text); match != nil {
		if action := fold(match[1]); strings.HasPrefix(action, "read") || strings.HasPrefix(action, "ref") || action == "see" {
			return nil
		}
		text = text[len(match[0]):]
	}
	if nothing().MatchString(text) {
		return nil
	}
	text = fileRemark().ReplaceAllString(text, "")
	var files []string
	spans := codeSpans(text)
	for i, word := range spans {
		if word = lineNumbers().ReplaceAllString(word, ""); word != "" && (i == 0 || looksLikePath(word)) {
			files = append(files, path.Clean(word))
		}
	}
	if len(spans) > 0 {
		return files
	}
	return wordsThatArePaths(text)
}

func looksLikePath(word string) bool {
	return fileName().MatchString(word) && !strings.Contains(word, "://") && (strings.Contains(word, "/") || fileExtension().MatchString(word) && word != "file")
}

func wordsThatArePaths(text string) []string {
	var files []string
	for word := range strings.FieldsSeq(text) {
		if word = lineNumbers().ReplaceAllString(strings.Trim(strings.TrimRight(word, ".,;:)"), "`(*"), ""); looksLikePath(word) {
			files = append(files, path.Clean(word))
		}
	}
	return files
}

// pathsIn finds the files that a sentence names. It wants both a folder and an
// extension, which "and/or" and "Node.js" lack.
func pathsIn(sentence string) []string {
	return slices.DeleteFunc(wordsThatArePaths(sentence), func(word string) bool {
		return !strings.Contains(word, "/") || !fileExtension().MatchString(word)
	})
}

func distinct[T comparable](values []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(values, func(v T) bool {
		again := seen[v]
		seen[v] = true
		return again
	})
}
