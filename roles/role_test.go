package roles

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"muster/fault"
)

func project(t *testing.T, name, text string) string {
	t.Helper()
	root := t.TempDir()
	if err := os.MkdirAll(filepath.Join(root, Dir), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(root, Dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return root
}

func TestAnOverrideKeepsWhatItLeavesOut(t *testing.T) {
	catalog, err := Load(project(t, "qa.md", "---\ninterval: 30m\n---\nClick everything."))
	if qa := catalog["qa"]; err != nil || qa.Instructions != "Click everything." || qa.Interval != 30*time.Minute || !qa.Advises || qa.Kind != Upkeep {
		t.Errorf("%+v, %v", qa, err)
	}
	if builtin()["qa"].Source != "" {
		t.Error("the built-in role was changed")
	}
}

func TestABadRoleFileIsNamedAndLeftOut(t *testing.T) {
	for _, c := range [][3]string{
		{"qa.md", "---\nintervals: 1h\n---\nx", "intervals"},
		{"qa.md", "---\ntier: huge\n---\nx", "huge"},
		{"qa.md", "---\nseat: sofa\n---\nx", "sofa"},
		{"qa.md", "---\nkind: work\nx", "no closing"},
		{"new.md", "", "no prompt"},
		{"My Role.md", "x", "name"},
	} {
		catalog, err := Load(project(t, c[0], c[1]))
		if !fault.Is(err, Invalid) || !strings.Contains(err.Error(), c[0]) || !strings.Contains(err.Error(), c[2]) || catalog["qa"] != builtin()["qa"] || len(catalog) != len(builtin()) {
			t.Errorf("%q: %v", c[1], err)
		}
	}
}

// Lost front matter would let an advising role's code land.
func TestFrontMatterIsReadHoweverTheFileWasSaved(t *testing.T) {
	for _, text := range []string{
		"--- \nadvises: true\n---\nOnly look.\n",
		"---\t\nadvises: true\n--- \nOnly look.\n",
		"---\radvises: true\r---\rOnly look.\r",
		"\ufeff---\r\nadvises: true\r\n---\r\nOnly look.",
		"\n\n---\nadvises: true\n---\nOnly look.\n",
	} {
		catalog, err := Load(project(t, "scout.md", text))
		if role := catalog["scout"]; err != nil || !role.Advises || role.Instructions != "Only look." {
			t.Errorf("%q was read as %+v: %v", text, role, err)
		}
	}
}

func TestAdvisesOutsideFrontMatterIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"advises: true\n---\nOnly look.\n":                  "scout.md:1: ",
		"# Scout\n---\nadvises: true\n---\nOnly look.\n":    "scout.md:3: ",
		"----\nkind: work\nadvises: true\n----\nOnly look.": "scout.md:3: ",
	} {
		if _, err := Load(project(t, "scout.md", text)); !fault.Is(err, Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want an error at %s", text, err, want)
		}
	}
}
