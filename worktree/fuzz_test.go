package worktree

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
)

// FuzzReaders gives each reader arbitrary text, and then what git would write about a file of that name.
func FuzzReaders(f *testing.F) {
	f.Add(":100644 100644 78981922 00000000 M\x00a\x001\t0\ta\x00\x00diff --git a/a b/a\n", uint8(3))
	f.Add("worktree /r\x00HEAD 78981922\x00branch refs/heads/main\x00\x00", uint8(0))
	f.Add("submodule.../x.path\nlib\x00160000 78981922 0\tlib\x00 M a\x00", uint8(1))
	f.Add("# secrets\r\n.env  \r\nkept\\  \n\\#a\n!b\n", uint8(9))
	f.Add(":a\tb/c d", uint8(200))
	f.Fuzz(func(t *testing.T, text string, chunk uint8) {
		checkAnyText(t, text)
		if path := strings.ReplaceAll(text, "\x00", ""); path != "" {
			checkReport(t, path, text, int(chunk)+1)
			checkRecords(t, path)
		}
	})
}

func checkAnyText(t *testing.T, text string) {
	fields := splitFields(text)
	raw := report{list: []byte(text)}
	all, unstaged := readStatus(fields)
	if len(raw.files()) > len(fields) || len(readCheckouts(fields)) > len(fields) || len(unstaged) > len(all) {
		t.Fatal("more was read than there are records")
	}
	subs := readGitlinks(fields)
	nameSubmodules(subs, fields)
	if slices.ContainsFunc(subs, func(s submodule) bool { return s.name != "" && !filepath.IsLocal(s.name) }) {
		t.Fatalf("a submodule's name leads outside: %+v", subs)
	}
	for _, pattern := range readPatterns(text) {
		if pattern == "" || pattern[0] == '#' || strings.ContainsAny(pattern, "\x00\n") || strings.HasSuffix(pattern, " ") && !strings.HasSuffix(pattern, `\ `) {
			t.Fatalf("%q is no pattern", pattern)
		}
	}
	if words := plainWords(text) + Name(fields); strings.ContainsFunc(words, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
		t.Fatalf("%q has control characters", words)
	}
}

func checkReport(t *testing.T, path, patch string, chunk int) {
	output := fmt.Sprintf(":100644 100644 1 2 M\x00%[1]s\x00:100644 100644 3 4 R090\x00%[1]s.old\x00%[1]s.new\x00"+
		"-\t-\t%[1]s\x007\t8\t\x00%[1]s.old\x00%[1]s.new\x00\x00%[2]s\n", path, patch)
	got := report{patch: cappedBuffer{limit: len(patch) + 1}}
	for part := range slices.Chunk([]byte(output), chunk) {
		if n, err := got.Write(part); n != len(part) || err != nil {
			t.Fatalf("took %d of %d bytes: %v", n, len(part), err)
		}
	}
	want := []FileStat{{Path: path, Status: "M", Binary: true}, {Path: path + ".new", OldPath: path + ".old", Status: "R", Added: 7, Deleted: 8}}
	if diff := got.diff(); !slices.Equal(diff.Files, want) || diff.Patch != patch+"\n" || diff.Truncated {
		t.Fatalf("read %+v", diff)
	}
}

func checkRecords(t *testing.T, path string) {
	if all, unstaged := readStatus([]string{"M  " + path, " D " + path}); !slices.Equal(all, []string{path, path}) || !slices.Equal(unstaged, all[:1]) {
		t.Fatalf("the status is %q, and unstaged %q", all, unstaged)
	}
	checkouts := readCheckouts([]string{"worktree " + path, "bare", "", "worktree b", "HEAD 1", "branch " + heads + path, "locked " + path, ""})
	if !slices.Equal(checkouts, []Checkout{{Path: path, bare: true}, {Path: "b", Head: "1", Branch: path, locked: true, lockReason: path}}) {
		t.Fatalf("the checkouts are %+v", checkouts)
	}
	subs := readGitlinks([]string{"100644 1 0\t" + path, "160000 2 0\t" + path})
	if nameSubmodules(subs, []string{"submodule.a.b.path\n" + path, "submodule.a.b.update\nnone"}); !slices.Equal(subs, []submodule{{path, "2", "a.b", true}}) {
		t.Fatalf("the submodules are %+v", subs)
	}
}

func TestPatternsAreReadAsInAGitignore(t *testing.T) {
	got, want := readPatterns("# note\r\n.env  \r\n\r\nspace\\  \nslash\\\\ \n\\#a"), []string{".env", `space\ `, `slash\\`, `\#a`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
