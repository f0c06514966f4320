package web

import (
	"html/template"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/internal/api"
	"muster/panes/screen"
)

func TestAPatchBecomesNumberedLinesOfText(t *testing.T) {
	view := layOut(api.Diff{
		Files: []api.FileStat{{Path: "run.sh"}, {Path: "a.sql"}},
		Patch: "diff --git a/run.sh b/run.sh\nold mode 100644\nnew mode 100755\n" +
			"diff --git a/a.sql b/a.sql\n--- a/a.sql\n+++ b/a.sql\n@@ -7,2 +9,2 @@\n same\r\n--- <b>\n+\u202eevil\n",
	})
	want := []diffFile{
		{FileStat: api.FileStat{Path: "run.sh"}, Modes: []string{"old mode 100644", "new mode 100755"}},
		{FileStat: api.FileStat{Path: "a.sql"}, Blocks: []template.HTML{
			`<p class="hunk" data-n="">@@ -7,2 +9,2 @@</p><p class="same" data-n="9"> same</p>` +
				`<p class="del" data-n="8">--- &lt;b&gt;</p><p class="add" data-n="10">+` + "\ufffdevil</p>",
		}},
	}
	if diff := cmp.Diff(want, view.Files); diff != "" || view.Cut {
		t.Errorf("cut: %t\n%s", view.Cut, diff)
	}
}

func TestAHugePatchIsCutAndSaysSo(t *testing.T) {
	view := layOut(api.Diff{
		Files: []api.FileStat{{Path: "a"}},
		Patch: "diff --git a/a b/a\n@@ -0,0 +1 @@\n+" + strings.Repeat("x", 1<<20) + strings.Repeat("\n+x", maxDiffLines) + "\n",
	})
	blocks := view.Files[0].Blocks
	if long := string(blocks[0]); !view.Cut || len(blocks) != maxDiffLines/blockLines || !strings.Contains(long, "x … (1046577 more bytes)") {
		t.Errorf("cut: %t, with %d blocks the first of %d bytes", view.Cut, len(blocks), len(long))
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
