package charter_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"muster/internal/work/charter"
)

// FuzzInboxAndPatterns takes each text as an inbox, and as a command that an agent proposes.
func FuzzInboxAndPatterns(f *testing.F) {
	f.Add(charter.EmptyInbox+"- [ ] \r\n* Fix the login\r\n", "go test *")
	f.Add("go test ./... -run A", "go test *")
	f.Add("make a; rm b", "make *")
	f.Add("npm run (x)", "npm * (x)")
	f.Fuzz(func(t *testing.T, text, pattern string) {
		const note = "Keep this note"
		if kept := charter.InboxText(text + "\n" + note); !strings.HasSuffix(kept, note) || len(kept) > len(text+"\n"+note) {
			t.Errorf("the inbox is read as %q", kept)
		}
		if !charter.Allowed(text, []string{pattern}) {
			if text == pattern && utf8.ValidString(text) {
				t.Error("the pattern does not allow itself")
			}
			return
		}
		for syntax := range strings.SplitSeq(";&|<>$`()\\\n\r", "") {
			if strings.Count(text, syntax) != strings.Count(pattern, syntax) {
				t.Errorf("a * stood for %q", syntax)
			}
		}
	})
}
