package worktree

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Suggestion holds shell commands to propose as the setup and check settings. Either may be empty.
type Suggestion struct {
	Setup string
	Check string
}

// Suggest reads the lockfiles and manifests at the top of a checkout. It runs nothing.
// Toolchains that fetch what they need as they build get no setup. virtualenv is the active one, if any.
func Suggest(root, virtualenv string) Suggestion {
	p := project(root)
	var setups, checks []string
	for _, s := range []Suggestion{
		p.node(), p.python(virtualenv), p.ruby(),
		p.when("go.mod", "", "go test ./..."),
		p.when("Cargo.toml", "", "cargo test"),
		p.when("mix.exs", "mix deps.get", "mix test"),
		p.when("composer.lock", "composer install", ""),
		p.when("gradlew", "", "./gradlew test"),
		p.when("pom.xml", "", "mvn test"),
		p.when("Package.swift", "", "swift test"),
	} {
		setups, checks = append(setups, s.Setup), append(checks, s.Check)
	}
	// A project that has written down how it is tested knows best.
	for line := range strings.Lines(p.read("Makefile")) {
		if targets, rest, ok := strings.Cut(line, ":"); ok && strings.TrimRight(targets, " ") == "test" && !strings.HasPrefix(rest, "=") {
			checks = []string{"make test"}
		}
	}
	return Suggestion{Setup: chain(setups), Check: chain(checks)}
}

func chain(commands []string) string {
	return strings.Join(slices.DeleteFunc(commands, func(command string) bool { return command == "" }), " && ")
}

type project string

func (p project) has(name string) bool { return exists(filepath.Join(string(p), name)) }

// read takes a file that cannot be read for an empty one: this is only advice.
func (p project) read(name string) string {
	text, _ := readText(filepath.Join(string(p), name))
	return string(text)
}

func (p project) when(file, setup, check string) Suggestion {
	if !p.has(file) {
		return Suggestion{}
	}
	return Suggestion{setup, check}
}

func (p project) node() Suggestion {
	s := Suggestion{Check: "npm test"}
	switch {
	case p.has("pnpm-lock.yaml"):
		s = Suggestion{"pnpm install --frozen-lockfile", "pnpm test"}
	case p.has("bun.lock"), p.has("bun.lockb"):
		s = Suggestion{"bun install --frozen-lockfile", "bun run test"}
	case p.has("yarn.lock") && p.has(".yarnrc.yml"):
		s = Suggestion{"yarn install --immutable", "yarn test"}
	case p.has("yarn.lock"):
		s = Suggestion{"yarn install --frozen-lockfile", "yarn test"}
	case p.has("package-lock.json"), p.has("npm-shrinkwrap.json"):
		s.Setup = "npm ci"
	}
	var manifest struct {
		Scripts                       struct{ Test string }
		Dependencies, DevDependencies map[string]any
	}
	err := json.Unmarshal([]byte(p.read("package.json")), &manifest)
	if s.Setup == "" && len(manifest.Dependencies)+len(manifest.DevDependencies) > 0 {
		s.Setup = "npm install --no-package-lock"
	}
	// `npm init` writes a test script that always fails.
	if test := manifest.Scripts.Test; err != nil || test == "" || strings.Contains(test, "no test specified") {
		s.Check = ""
	}
	return s
}

func (p project) python(virtualenv string) Suggestion {
	s := Suggestion{Check: "pytest"}
	switch {
	case p.has("uv.lock"):
		s = Suggestion{p.uvSync(), "uv run pytest"}
	case p.has("poetry.lock"):
		s = Suggestion{"poetry install", "poetry run pytest"}
	case p.has("Pipfile.lock"):
		s = Suggestion{"pipenv sync --dev", "pipenv run pytest"}
	case virtualenv != "": // anywhere else, pip would write outside the worktree
		s.Setup = p.pipInstall(virtualenv)
	}
	mentions := func(name string) bool { return strings.Contains(p.read(name), "pytest") }
	if !p.has("pytest.ini") && !slices.ContainsFunc(append(requirements(), "pyproject.toml", "Pipfile", "setup.py", "setup.cfg", "tox.ini"), mentions) {
		s.Check = ""
	}
	return s
}

type pyproject struct {
	Build   map[string]any `toml:"build-system"`
	Groups  map[string]any `toml:"dependency-groups"`
	Project struct {
		Extras map[string]any `toml:"optional-dependencies"`
	}
}

func (p project) pyproject() (manifest pyproject) {
	_ = toml.Unmarshal([]byte(p.read("pyproject.toml")), &manifest) // this is only advice
	return manifest
}

// forTests picks, by its name, the extra or the group that has what the tests need.
func forTests(lists map[string]any) string {
	for _, name := range []string{"test", "tests", "testing", "dev"} {
		if lists[name] != nil {
			return name
		}
	}
	return ""
}

// uvSync names the tests' packages. Without them, `uv run pytest` runs any pytest on PATH, with other packages than the project's.
func (p project) uvSync() string {
	manifest, command := p.pyproject(), "uv sync --locked"
	if extra := forTests(manifest.Project.Extras); extra != "" {
		command += " --extra " + extra
	}
	if group := forTests(manifest.Groups); group != "" && group != "dev" { // that one comes by default
		command += " --group " + group
	}
	return command
}

func requirements() []string {
	return []string{"requirements.txt", "requirements-dev.txt", "requirements_dev.txt", "dev-requirements.txt", "requirements-test.txt", "test-requirements.txt"}
}

// pipInstall installs the project and what its tests need. Without it a check would lack any dependency that a change adds.
func (p project) pipInstall(virtualenv string) string {
	var what string
	if manifest := p.pyproject(); manifest.Build != nil || p.has("setup.py") {
		what = " -e ."
		if extra := forTests(manifest.Project.Extras); extra != "" {
			what = " -e '.[" + extra + "]'"
		}
	}
	for _, name := range requirements() {
		if p.has(name) {
			what += " -r " + name
		}
	}
	switch venv := project(virtualenv); {
	case what == "":
		return ""
	case !venv.has("bin/pip") && strings.Contains(venv.read("pyvenv.cfg"), "\nuv = "):
		return "uv pip install" + what
	}
	return "pip install" + what
}

func (p project) ruby() Suggestion {
	if p.has(".rspec") {
		return p.when("Gemfile.lock", "bundle install", "bundle exec rspec")
	}
	return p.when("Gemfile.lock", "bundle install", "")
}
