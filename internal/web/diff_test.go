package web

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/internal/api"
	"muster/panes/screen"
	"muster/worktree"
)

func TestAPatchIsSplitAmongItsFiles(t *testing.T) {
	view := layOut(api.Diff{
		Files: []worktree.FileStat{{Path: "link", Status: "T"}, {Path: "run.sh"}, {Path: "a.sql"}},
		Patch: "diff --git a/link b/link\ndeleted file mode 100644\n--- a/link\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n" +
			"diff --git a/link b/link\nnew file mode 120000\n--- /dev/null\n+++ b/link\n@@ -0,0 +1 @@\n+target\n\\ No newline at end of file\n" +
			"diff --git a/run.sh b/run.sh\nold mode 100644\nnew mode 100755\n" +
			"diff --git a/a.sql b/a.sql\n--- a/a.sql\n+++ b/a.sql\n@@ -7,2 +9,2 @@ x +1\n same\r\n--- comment\n+diff --git \u202eevil\n",
	})
	want := []diffFile{
		{FileStat: worktree.FileStat{Path: "link", Status: "T"}, Blocks: [][]diffLine{{
			{"hunk", 0, "@@ -1 +0,0 @@"}, {"del", 1, "-old"}, {"hunk", 0, "@@ -0,0 +1 @@"}, {"add", 1, "+target"}, {"hunk", 0, `\ No newline at end of file`},
		}}},
		{FileStat: worktree.FileStat{Path: "run.sh"}, Notes: []string{"old mode 100644", "new mode 100755"}},
		{FileStat: worktree.FileStat{Path: "a.sql"}, Blocks: [][]diffLine{{
			{"hunk", 0, "@@ -7,2 +9,2 @@ x +1"}, {"same", 9, " same"}, {"del", 8, "--- comment"}, {"add", 10, "+diff --git \ufffdevil"},
		}}},
	}
	if diff := cmp.Diff(want, view.Files); diff != "" || view.Cut {
		t.Errorf("cut: %t\n%s", view.Cut, diff)
	}
}

func TestAHugePatchIsCutAndSaysSo(t *testing.T) {
	view := layOut(api.Diff{
		Files: []worktree.FileStat{{Path: "a"}},
		Patch: "diff --git a/a b/a\n@@ -0,0 +1 @@\n+" + strings.Repeat("x", 1<<20) + strings.Repeat("\n+x", maxDiffLines) + "\n",
	})
	blocks := view.Files[0].Blocks
	if long := blocks[0][1].Text; !view.Cut || len(blocks) != maxDiffLines/blockLines || !strings.HasSuffix(long, "x … (1046577 more bytes)") {
		t.Errorf("cut: %t, with %d blocks and a line of %d bytes", view.Cut, len(blocks), len(long))
	}
}

func TestStylesBecomeCSS(t *testing.T) {
	for span, want := range map[api.Span]stroke{
		{Fg: screen.Indexed(1), Attrs: screen.Bold | screen.CurlyUnderline}: {Fg: "var(--ansi1)", Class: "bold underline"},
		{Fg: screen.Indexed(196), Bg: screen.RGB(1, 2, 3)}:                  {Fg: "#ff0000", Bg: "#010203"},
		{Fg: screen.RGB(1, 2, 3), Attrs: screen.Reverse}:                    {Fg: "var(--term)", Bg: "#010203"},
	} {
		if got := strokeOf(span); got != want {
			t.Errorf("%+v is drawn as %+v", span, got)
		}
	}
}
