package task

import (
	"path"
	"strings"
)

// claims records who has named which files. A directory overlaps everything
// beneath it. Each path keeps the highest mark given to it.
type claims struct {
	named, beneath map[string]int
}

func newClaims() claims { return claims{map[string]int{}, map[string]int{}} }

// Case is folded because macOS folds it.
func cleanPath(file string) string { return path.Clean(strings.ToLower(file)) }

func parent(file string) string { return file[:max(strings.LastIndexByte(file, '/'), 0)] }

// add marks files with a positive number.
func (c claims) add(files []string, mark int) {
	for _, file := range files {
		file = cleanPath(file)
		c.named[file] = max(c.named[file], mark)
		for dir := parent(file); dir != ""; dir = parent(dir) {
			c.beneath[dir] = max(c.beneath[dir], mark)
		}
	}
}

// highest returns the highest mark that overlaps one of files, and that file; or 0.
func (c claims) highest(files []string) (mark int, which string) {
	for _, file := range files {
		clean := cleanPath(file)
		found := c.beneath[clean]
		for ; clean != ""; clean = parent(clean) {
			found = max(found, c.named[clean])
		}
		if found > mark {
			mark, which = found, file
		}
	}
	return mark, which
}
