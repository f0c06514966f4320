package shell

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

var awkward = []string{"", "plain-1.txt", "#1", "~", "a=b", "it's", `"$HOME" \`, "`id`; *", "two\nlines\r", "{a,b}", "!!", "caf\xe9", "'"}

// wordsOf is a model of how sh splits a line. It refuses whatever sh might do more with than copy.
func wordsOf(line string) (words []string, ok bool) {
	var word []byte
	var quote byte
	begun := false
	for _, c := range []byte(line + " ") {
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote == '"' && strings.IndexByte("$`\\!", c) >= 0:
			return nil, false
		case quote != 0:
			word = append(word, c)
		case c == '\'' || c == '"':
			quote, begun = c, true
		case c == ' ' && begun:
			words, word, begun = append(words, string(word)), nil, false
		case c == ' ':
		case c < ' ' || strings.IndexByte("|&;<>()$`\\*?[]#~=%{}!^", c) >= 0:
			return nil, false
		default:
			word, begun = append(word, c), true
		}
	}
	return words, quote == 0
}

func FuzzQuote(f *testing.F) {
	for _, word := range awkward {
		f.Add("echo\x00" + word)
	}
	f.Fuzz(func(t *testing.T, joined string) {
		words := strings.Split(joined, "\x00")
		if got, ok := wordsOf(Quote(words...)); !ok || !slices.Equal(got, words) {
			t.Errorf("%q is quoted as %s, which reads as %q", words, Quote(words...), got)
		}
	})
}

func TestShReadsQuotedWordsBack(t *testing.T) {
	out, err := exec.Command("/bin/sh", "-c", `printf '%s\0' `+Quote(awkward...)).Output()
	if want := strings.Join(awkward, "\x00") + "\x00"; err != nil || string(out) != want {
		t.Errorf("got %q, %v; want %q", out, err, want)
	}
}
