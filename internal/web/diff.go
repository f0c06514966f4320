package web

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"muster/internal/api"
	"muster/worktree"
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
	worktree.FileStat
	// Notes are git's words on a change that has no lines, such as one of mode.
	Notes  []string
	Blocks [][]diffLine
}

type diffLine struct {
	// Kind is add, del, hunk or same.
	Kind string
	// Number is the line's in the new file or, if it was deleted, in the old.
	Number int
	Text   string
}

// layOut splits a patch among its files, which git lists in the same order.
func layOut(diff api.Diff) diffView {
	view := diffView{Count: len(diff.Files), Cut: diff.Truncated || len(diff.Files) > maxDiffFiles}
	sections, room := sectionsOf(diff.Patch), maxDiffLines
	for i, stat := range diff.Files {
		view.Added, view.Deleted = view.Added+stat.Added, view.Deleted+stat.Deleted
		if i >= maxDiffFiles {
			continue
		}
		file := diffFile{FileStat: stat}
		if i < len(sections) {
			lines, whole := file.read(sections[i], room)
			file.Blocks = slices.Collect(slices.Chunk(lines, blockLines))
			room, view.Cut = room-len(lines), view.Cut || !whole
		}
		view.Files = append(view.Files, file)
	}
	return view
}

// sectionsOf gives each file's part of a patch. A change of type has two headers that are the same.
func sectionsOf(patch string) (sections []string) {
	start, at, header := 0, 0, ""
	for line := range strings.Lines(patch) {
		if strings.HasPrefix(line, "diff --git ") && line != header {
			sections, start, header = append(sections, ""), at, line
		}
		if at += len(line); len(sections) > 0 {
			sections[len(sections)-1] = patch[start:at]
		}
	}
	return sections
}

func (f *diffFile) read(section string, room int) (lines []diffLine, whole bool) {
	var before, after int
	inHunk := false
	for text := range strings.Lines(section) {
		line := diffLine{Kind: "same", Text: clip(strings.TrimSuffix(text, "\n"))}
		switch {
		case strings.HasPrefix(text, "@@ "):
			inHunk, line.Kind = true, "hunk"
			_, added, _ := strings.Cut(text, " +")
			_, _ = fmt.Sscanf(text, "@@ -%d", &before) // git wrote both numbers
			_, _ = fmt.Sscanf(added, "%d", &after)
		case !inHunk || strings.HasPrefix(text, "diff --git "):
			if inHunk = false; strings.HasPrefix(text, "old mode ") || strings.HasPrefix(text, "new mode ") {
				f.Notes = append(f.Notes, line.Text)
			}
			continue
		case text[0] == '+':
			line.Kind, line.Number = "add", after
			after++
		case text[0] == '-':
			line.Kind, line.Number = "del", before
			before++
		case text[0] == '\\':
			line.Kind = "hunk"
		default:
			line.Number = after
			before, after = before+1, after+1
		}
		if len(lines) == room {
			return lines, false
		}
		lines = append(lines, line)
	}
	return lines, true
}

// clip bounds a line, and shows the characters that would make it read as other than it is.
func clip(line string) string {
	if line = strings.TrimSuffix(line, "\r"); len(line) > maxLineBytes {
		line = fmt.Sprintf("%s … (%d more bytes)", line[:maxLineBytes], len(line)-maxLineBytes)
	}
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) || unicode.IsControl(r) && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, line)
}
