package backlog

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"muster/fault"
)

func FuzzFromText(f *testing.F) {
	for _, seed := range []string{"Add a --version flag", "# Fix the login\r\n\r\nIt hangs.", "###\nNo title", " \n", strings.Repeat("한글 ", 40)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		made, err := FromText(text)
		if err != nil {
			if strings.TrimSpace(text) != "" && !fault.Is(err, fault.TooLarge) {
				t.Fatal(err)
			}
			return
		}
		if made.Title == "" || strings.Contains(made.Title, "\n") || utf8.RuneCountInString(made.Title) > maxTitle {
			t.Errorf("the title is %q", made.Title)
		}
		if whole := cmp.Or(made.Description, made.Title); !slices.Equal(strings.Fields(whole), strings.Fields(text)) {
			t.Errorf("words were lost from %q", whole)
		}
	})
}
