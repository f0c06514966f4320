package review

import (
	"fmt"
	"slices"
	"testing"

	"muster/internal/base/patch"
)

func TestReplacedLinesShowWhatChanged(t *testing.T) {
	const text = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -9,3 +9,3 @@ func f() {\n keep\n-x := \"é1\"\n+x := \"è22\"\n--- a rule\n" +
		"diff --git a/logo b/logo\nBinary files differ\n" +
		"diff --git a/link b/link\n@@ -1 +0,0 @@\n-was a file\ndiff --git a/link b/link\n@@ -0,0 +1 @@\n+diff --git a/x b/x\n"
	var got []string
	files, _ := patch.Files(text, 3, 100)
	for i, file := range files {
		for _, line := range linesOf(file) {
			from, to := line.changed()
			got = append(got, fmt.Sprintf("%d %d %c%s [%s]", i, line.Number, line.Text[0], line.Body(), line.Body()[from:to]))
		}
	}
	want := []string{
		"0 9 @ func f() { []", "0 9  keep []", `0 10 -x := "é1" [é1]`, `0 10 +x := "è22" [è22]`, "0 11 --- a rule []",
		"2 1 -was a file []", "2 1 +diff --git a/x b/x []",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
