package web

import (
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"strings"

	"muster/internal/api"
	"muster/internal/base/patch"
	"muster/printable"
)

const (
	maxDiffLines = 30_000
	maxDiffFiles = 1_000
	maxLineBytes = 2_000
	// blockLines are laid out together, and only once they are scrolled to. The style sheet has their height.
	blockLines = 100
)

type diffView struct {
	Files                 []diffFile
	Count, Added, Deleted int
	// Cut is set if some of the change is not shown.
	Cut bool
}

type diffFile struct {
	api.FileStat
	Modes  []string
	Blocks []template.HTML
}

func layOut(diff api.Diff) diffView {
	files, whole := patch.Files(diff.Patch, min(len(diff.Files), maxDiffFiles), maxDiffLines)
	view := diffView{Count: len(diff.Files), Cut: diff.Truncated || !whole}
	for _, stat := range diff.Files {
		view.Added, view.Deleted = view.Added+stat.Added, view.Deleted+stat.Deleted
	}
	for i, file := range files {
		shown := diffFile{FileStat: diff.Files[i], Modes: file.Modes}
		for lines := range slices.Chunk(file.Lines, blockLines) {
			shown.Blocks = append(shown.Blocks, block(lines))
		}
		view.Files = append(view.Files, shown)
	}
	return view
}

// block is written by hand, since a template takes most of a tenth of a second over 20,000 lines.
func block(lines []patch.Line) template.HTML {
	var html strings.Builder
	for _, line := range lines {
		class, number := "same", strconv.Itoa(line.Number)
		switch line.Kind {
		case patch.Same:
		case patch.Added:
			class = "add"
		case patch.Removed:
			class = "del"
		default:
			class, number = "hunk", ""
		}
		for _, part := range [...]string{`<p class="`, class, `" data-n="`, number, `">`, template.HTMLEscapeString(clip(line.Text)), "</p>"} {
			html.WriteString(part)
		}
	}
	return template.HTML(html.String())
}

// clip bounds a line, and shows the characters that would make it read as other than it is.
func clip(line string) string {
	if len(line) > maxLineBytes {
		line = fmt.Sprintf("%s … (%d more bytes)", line[:maxLineBytes], len(line)-maxLineBytes)
	}
	return printable.Mark(line, "\t")
}
