package e2e

import (
	"testing"

	"muster/internal/testkit/sandbox"
)

func TestDiffIsExactWhateverTheEncoding(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	script := s.Write(s.Dir+"/edit.sh", `printf 'caf\351\r\n' >latin1.txt; printf '\0' >logo; git mv README.md NOTES.md`)
	s.JSON("run", "Edit"+sandbox.Script("", "sh sh "+script, "commit Edit", "finish done Edited")).OK()
	wantText(t, "the patch", s.Muster("diff", "t1").OK().Stdout, "\n+caf\xe9\r\n")
	wantText(t, "the list", s.Muster("diff", "t1", "--stat").OK().Stdout, "README.md → NOTES.md", "binary")
}
