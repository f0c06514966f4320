package devenv

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/internal/base/environ"
)

func fakeDisk(shapes map[string]shape) disk {
	return disk{
		resolve: func(path string) string { return strings.Replace(filepath.Clean(path), "/alias", "/repo", 1) },
		shape:   func(path string) shape { return shapes[filepath.Clean(path)] },
	}
}

func TestMoveVariables(t *testing.T) {
	p := places{checkouts: []string{"/repo", "/my repo"}, tree: "/tree"}
	d := fakeDisk(map[string]shape{
		"/repo/key.json": data, "/repo/build/app": program, "/repo/.env": data, "/tree/.env": data,
		"/repo/env/pyvenv.cfg": data, "/repo/.codex": folder, "/tree/.codex": folder,
	})
	for _, c := range [][2]string{
		{"PATH=/repo/bin:/usr/bin::rel", "PATH=/tree/bin:/usr/bin::rel"},
		{"PATH=/repo/node_modules/.bin:/bin", "PATH=/tree/node_modules/.bin:/repo/node_modules/.bin:/bin"},
		{"PATH=/repo/env/bin", "PATH=/tree/env/bin:/repo/env/bin"},
		{"PATH=/other/.muster/env/bin:/bin", "PATH=/bin"},
		{"PYTHONPATH=/alias/src:/repository", "PYTHONPATH=/tree/src:/repository"},
		{"NODE_PATH=/repo/node_modules", "NODE_PATH=/tree/node_modules:/repo/node_modules"},
		{"ROOT=/repo", "ROOT=/tree"},
		{"ROOT=/my repo/src/", "ROOT=/tree/src/"},
		{"CFLAGS=-O2 -I/repo/include -I/usr/include", "CFLAGS=-O2 -I/tree/include -I/usr/include"},
		{"DATABASE_URL=sqlite:////repo/new.db", "DATABASE_URL=sqlite:////tree/new.db"},
		{"APP=/repo/build/app", "APP=/tree/build/app"},
		{"ENV_FILE=/repo/.env", "ENV_FILE=/tree/.env"},
		{"GOCACHE=/repo/.cache/go", "GOCACHE=/tree/.cache/go"},
		{"KEY_PATH=/repo/key.json", ""},
		{"CODEX_HOME=/repo/.codex", ""},
		{"JAVA_HOME=/repo/.tools/jdk", ""},
		{"HOOKS=/repo/.git/hooks", ""},
		{"MUSTER_BIN=/repo/bin/muster", ""},
		{"URL=https://example.com/repo", ""},
	} {
		want := c[1]
		if want == "" {
			want = c[0]
		}
		once := p.moveVariables(environ.Env{c[0]}, d)
		if twice := p.moveVariables(once, d); once[0] != want || twice[0] != want {
			t.Errorf("%s became %s and then %s, want %s", c[0], once[0], twice[0], want)
		}
	}
}

func TestMoveWorkspace(t *testing.T) {
	p := places{checkouts: []string{"/src/repo"}, tree: "/my tree"}
	moved, changed := p.moveWorkspace("/src/go.work", []byte("go 1.22\n\nuse ./repo/api\n\nuse (\n\t./lib // theirs\n)\n\nreplace a => ./repo/a\n\nreplace b => c v1.0.0\n"), fakeDisk(nil))
	for _, want := range []string{`use "/my tree/api"`, "\t/src/lib // theirs", `a => "/my tree/a"`, "b => c v1.0.0"} {
		if !changed || !strings.Contains(string(moved), want) {
			t.Errorf("the workspace lacks %s:\n%s", want, moved)
		}
	}
	if _, changed := p.moveWorkspace("/src/go.work", []byte("use ./lib\n"), fakeDisk(nil)); changed {
		t.Error("a workspace that does not use the checkout was changed")
	}
}

func TestPythonScript(t *testing.T) {
	for _, python := range []string{"/v/bin/python3.12", "/my venv/bin/python", "/" + strings.Repeat("long/", 40) + "python"} {
		if body, ok := pythonScript(shebang(python) + "import x\n"); !ok || body != "import x\n" {
			t.Errorf("with %s, the body is %q", python, body)
		}
	}
	if _, ok := pythonScript("#!/bin/sh\nexec python x\n"); ok {
		t.Error("a shell script was taken for Python")
	}
}

func TestLacks(t *testing.T) {
	for output, want := range map[string]bool{
		"ModuleNotFoundError: No module named 'calc._fast'":               true,
		"ImportError: cannot import name '_fast' from 'calc' (/x/calc)":   true,
		"ModuleNotFoundError: No module named 'other._fast'":              false,
		"ImportError: cannot import name 'add' from 'calc' (/x/calc/...)": false,
	} {
		if got := lacks(output, "src/calc/_fast.cpython-311-x86_64-linux-gnu.so"); got != want {
			t.Errorf("lacks(%q) = %v", output, got)
		}
	}
}

func TestMiseProject(t *testing.T) {
	files := []string{"mise.toml", "a/.mise.local.toml", ".config/mise.toml", "a/.config/mise/config.toml", ".mise/config.toml", "config.toml", "promise.toml"}
	var dirs []string
	for _, file := range having(files, miseConfigs()) {
		dirs = append(dirs, miseProject(file))
	}
	if want := []string{".", "a", ".", "a", "."}; !slices.Equal(dirs, want) {
		t.Errorf("the projects are %q, want %q", dirs, want)
	}
}
