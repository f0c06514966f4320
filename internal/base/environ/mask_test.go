package environ_test

import (
	"strings"
	"testing"

	"muster/internal/base/environ"
)

func TestMask(t *testing.T) {
	env := environ.Env{"HOME=/home/someone", "CI=true", "db_pass=pa55", "TOKEN=abcdefgh", "URL=https://abcdefgh@host", "PEM=first line\r\nsecond line\n"}
	for text, want := range map[string]string{
		"/home/someone/a.go: got true":   "/home/someone/a.go: got true",
		"pa55 abcdefgh":                  "${db_pass} ${TOKEN}",
		"GET https://abcdefgh@host/path": "GET ${URL}/path",
		"> first line\n> second line":    "> ${PEM}\n> ${PEM}",
	} {
		if got := env.Mask(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
	if got := env.MaskTail("cdefgh@host and pa55"); got != " and ${db_pass}" {
		t.Errorf("a value that was cut in two became %q", got)
	}
}

func FuzzMask(f *testing.F) {
	f.Add("sk-ant-0123", "bad key ", " given", uint8(3))
	f.Add("abababab", "ab", "ab", uint8(0))
	f.Fuzz(func(t *testing.T, secret, before, after string, cut uint8) {
		// The mask's own characters could spell such a value.
		if len(secret) < 4 || secret != strings.TrimSpace(secret) || strings.ContainsAny(secret, "\n${}KEY") {
			return
		}
		env, text := environ.Env{"KEY=" + secret}, before+secret+after
		if masked := env.Mask(text); strings.Contains(masked, secret) || !strings.Contains(text, "${KEY}") && strings.ReplaceAll(masked, "${KEY}", secret) != text {
			t.Errorf("%q is masked as %q", text, masked)
		}
		if rest := secret[int(cut)%len(secret):]; env.MaskTail(rest+"\nend") != "\nend" {
			t.Errorf("a tail that begins with %q is masked as %q", rest, env.MaskTail(rest+"\nend"))
		}
	})
}
