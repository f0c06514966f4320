package confine

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The test binary doubles as a launcher: its first argument is a policy.
func TestMain(m *testing.M) {
	var p Policy
	if len(os.Args) > 2 && json.Unmarshal([]byte(os.Args[1]), &p) == nil {
		fmt.Println(Exec(p, os.Args[2:], os.Environ()))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func TestProbeCatchesEachWayToFail(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for want, spoil := range map[string]func(dir string, p *Policy){
		"":                     func(string, *Policy) {},
		"a new file outside":   func(dir string, p *Policy) { *p = Policy{Writable: []string{dir, "/dev/null"}} },
		"in a read-only":       func(_ string, p *Policy) { p.ReadOnly = nil },
		"a hidden file":        func(_ string, p *Policy) { p.Hidden = nil },
		"what it should allow": func(_ string, p *Policy) { p.Writable = nil },
	} {
		err := Probe(t.Context(), t.TempDir(), func(dir string, p Policy) ([]string, error) {
			spoil(dir, &p)
			text, err := json.Marshal(p)
			return []string{self, string(text)}, err
		})
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	if err := Probe(t.Context(), t.TempDir(), func(string, Policy) ([]string, error) { return []string{"/no/launcher"}, nil }); err == nil {
		t.Error("a launcher that cannot start passed")
	}
}

// tree makes every folder up to three deep from the names a and b, with a file in each, and lists the folders.
func tree(t *testing.T) (folders []string) {
	folders = []string{Real(t.TempDir())}
	for i := range 7 {
		folders = append(folders, folders[i]+"/a", folders[i]+"/b")
	}
	for _, dir := range folders {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(dir+"/file", nil, 0o666); err != nil {
			t.Fatal(err)
		}
		// A link must not carry a grant to where it points.
		if err := os.Symlink(folders[0], dir+"/link"); err != nil {
			t.Fatal(err)
		}
	}
	return folders
}

func TestTheLongestPathDecides(t *testing.T) {
	folders := tree(t)
	some := rapid.SliceOfN(rapid.SampledFrom(folders), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		p := Policy{Writable: some.Draw(t, "writable"), ReadOnly: some.Draw(t, "read-only"), Hidden: some.Draw(t, "hidden")}
		for _, dir := range folders {
			decides := dir
			for decides != "/" && !slices.Contains(p.Writable, decides) && !slices.Contains(p.ReadOnly, decides) {
				decides = filepath.Dir(decides)
			}
			hidden := WithinAny(dir, p.Hidden)
			if want := !hidden && decides != "/" && !slices.Contains(p.ReadOnly, decides); p.AllowsWrite(dir+"/file") != want {
				t.Errorf("writing in %s is not %v", dir, want)
			}
			if slices.ContainsFunc(p.readGrants(), func(g grant) bool { return Within(Real(dir+"/file"), Real(g.path)) }) == hidden {
				t.Errorf("reading in %s is %v", dir, hidden)
			}
		}
	})
}

func TestSeatbeltPutsTheLongerPathLastAndNoPathInTheProfile(t *testing.T) {
	const odd = `/u/a "b") (allow default`
	args := Policy{Writable: []string{odd + "/tree", "/u"}, ReadOnly: []string{odd, "/u"}, Hidden: []string{"/k"}}.SeatbeltArgs()
	want := []string{"-D", "P0=/u", "-D", "P1=/u", "-D", "P2=" + odd, "-D", "P3=" + odd + "/tree", "-D", "P4=/k", "-p"}
	profile := args[len(args)-1]
	if !slices.Equal(args[:len(args)-1], want) || !strings.HasSuffix(profile, `(allow file-write* (subpath (param "P0")))
(deny file-write* (subpath (param "P1")))
(deny file-write* (subpath (param "P2")))
(allow file-write* (subpath (param "P3")))
(deny file-write* file-read-data (subpath (param "P4")))`) {
		t.Errorf("got %q", args)
	}
}
