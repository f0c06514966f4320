package patch_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/go-cmp/cmp"

	"muster/internal/patch"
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

// FuzzPatch reads arbitrary text as a patch, and then a true patch between two texts.
func FuzzPatch(f *testing.F) {
	f.Add(sample, "@@ -99999999999999999999 +\n")
	f.Add("a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n", "-- a\nb\nc\nd\ne\nf\ng\nh\n\ni\r\n++ j")
	f.Fuzz(func(t *testing.T, before, after string) {
		var texts []string
		for line := range patch.Lines(before) {
			if texts = append(texts, line.Text); line.Number < 0 || !strings.HasSuffix(line.Text, line.Body()) {
				t.Fatalf("%+v has the body %q", line, line.Body())
			}
		}
		if !slices.Equal(texts, linesOf(before)) {
			t.Fatalf("the lines are %q", texts)
		}
		if files, _ := patch.Files(before, 2, 3); len(files[0].Lines)+len(files[1].Lines) > 3 {
			t.Fatalf("over the limit: %+v", files)
		}

		files, whole := patch.Files("diff --git a/f b/f\n"+udiff.Unified("a/f", "b/f", before, after), 1, math.MaxInt)
		old, now := linesOf(before), linesOf(after)
		growth := 0
		for _, line := range files[0].Lines {
			side := now
			switch line.Kind {
			case patch.Added:
				growth++
			case patch.Removed:
				side, growth = old, growth-1
			case patch.Same:
			default:
				continue
			}
			if line.Number < 1 || line.Number > len(side) || side[line.Number-1] != line.Body() {
				t.Fatalf("%+v is not in %q", line, side)
			}
		}
		if !whole || growth != len(now)-len(old) {
			t.Fatalf("whole: %t; %d lines became %d by adding %d", whole, len(old), len(now), growth)
		}
	})
}

func linesOf(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
	return lines
}
