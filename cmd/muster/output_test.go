package main

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestTableAlignsByDisplayWidth(t *testing.T) {
	var out strings.Builder
	(&cli{out: &out}).table([][]string{{"TITLE", "ID", ""}, {"日本語", "t1", "x"}, {"cafe\u0301", "t2"}, {"👩‍💻", "t3"}, {"\x1b[2J", "t4"}})
	if want := "TITLE   ID\n日本語  t1  x\ncafe\u0301    t2\n👩‍💻      t3\n\uFFFD[2J    t4\n"; out.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &out, want)
	}
}

func TestJSONHoldsNoControlCharacter(t *testing.T) {
	const text = "\x1b[2J \u009b2J \x7f é"
	var out strings.Builder
	writeJSON(&out, text)
	var read string
	if err := json.Unmarshal([]byte(out.String()), &read); err != nil || read != text || harmless(out.String()) != out.String() {
		t.Errorf("wrote %q, which reads as %q, %v", out.String(), read, err)
	}
}
