package environ_test

import (
	"testing"

	"muster/internal/environ"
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
