package patch_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/internal/base/patch"
)

const sample = "diff --git a/link b/link\ndeleted file mode 100644\n--- a/link\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n" +
	"diff --git a/link b/link\nnew file mode 120000\n--- /dev/null\n+++ b/link\n@@ -0,0 +1 @@\n+target\n\\ No newline at end of file\n" +
	"diff --git a/run.sh b/run.sh\nold mode 100644\nnew mode 100755\n" +
	"diff --git a/a.sql b/a.sql\n--- a/a.sql\n+++ b/a.sql\n@@ -7,3 +9,3 @@ x +1\n same\r\n\n--- comment\n+diff --git a/x b/x\n"

func TestAPatchIsSplitAmongItsFiles(t *testing.T) {
	want := []patch.File{
		{Lines: []patch.Line{
			{patch.Hunk, 1, "@@ -1 +0,0 @@"}, {patch.Removed, 1, "-old"},
			{patch.Hunk, 1, "@@ -0,0 +1 @@"}, {patch.Added, 1, "+target"}, {patch.Remark, 0, `\ No newline at end of file`},
		}},
		{Modes: []string{"old mode 100644", "new mode 100755"}},
		{Lines: []patch.Line{
			{patch.Hunk, 9, "@@ -7,3 +9,3 @@ x +1"}, {patch.Same, 9, " same"}, {patch.Same, 10, ""},
			{patch.Removed, 9, "--- comment"}, {patch.Added, 11, "+diff --git a/x b/x"},
		}},
		{},
	}
	files, whole := patch.Files(sample, 4, 10)
	if diff := cmp.Diff(want, files); diff != "" || !whole {
		t.Errorf("whole: %t\n%s", whole, diff)
	}
	for _, bounds := range [][2]int{{2, 10}, {3, 9}} {
		if _, whole := patch.Files(sample, bounds[0], bounds[1]); whole {
			t.Errorf("%d files and %d lines are said to be all", bounds[0], bounds[1])
		}
	}
}

// FuzzPatch reads arbitrary text as a patch, and then a true patch made from it.
func FuzzPatch(f *testing.F) {
	f.Add(sample)
	f.Add("@@ -99999999999999999999 +\n")
	f.Add("--- a\n+++ b\n \nhidden\nhidden\n-@@ -1 +1 @@\n+diff --git a/f b/f\r\n \\\n")
	f.Fuzz(func(t *testing.T, text string) {
		var texts []string
		for line := range patch.Lines(text) {
			if texts = append(texts, line.Text); line.Number < 0 || !strings.HasSuffix(line.Text, line.Body()) {
				t.Fatalf("%+v has the body %q", line, line.Body())
			}
		}
		if !slices.Equal(texts, linesOf(text)) {
			t.Fatalf("the lines are %q", texts)
		}
		if files, _ := patch.Files(text, 2, 3); len(files[0].Lines)+len(files[1].Lines) > 3 {
			t.Fatalf("over the limit: %+v", files)
		}

		written, want := patchOf(linesOf(text))
		if files, whole := patch.Files(written, 1, math.MaxInt); !whole || !slices.Equal(files[0].Lines, want) {
			t.Fatalf("%q is read as %+v (whole: %t), want %+v", written, files[0].Lines, whole, want)
		}
	})
}

// patchOf takes lines that start with a space, + or - as edits, and any other as an
// unchanged line that lies between hunks.
func patchOf(edits []string) (written string, lines []patch.Line) {
	var text strings.Builder
	text.WriteString("diff --git a/f b/f\n--- a/f\n+++ b/f\n")
	add := func(kind patch.Kind, number int, line string) {
		lines = append(lines, patch.Line{Kind: kind, Number: number, Text: line})
		text.WriteString(line + "\r\n")
	}
	before, after, inHunk := 1, 1, false
	for _, edit := range edits {
		if edit == "" || !strings.ContainsAny(edit[:1], " +-") {
			before, after, inHunk = before+1, after+1, false
			continue
		}
		if !inHunk {
			add(patch.Hunk, max(before, after), fmt.Sprintf("@@ -%d +%d @@ f(-1, +2)", before, after))
		}
		switch inHunk = true; edit[0] {
		case '+':
			add(patch.Added, after, edit)
			after++
		case '-':
			add(patch.Removed, before, edit)
			before++
		default:
			add(patch.Same, after, edit)
			before, after = before+1, after+1
		}
	}
	return text.String(), lines
}

func linesOf(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
	return lines
}
