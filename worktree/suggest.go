package worktree

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
)

// Suggestion holds shell commands to propose as the setup and check settings. Either may be empty.
type Suggestion struct {
	Setup string
	Check string
}

// Suggest reads the lockfiles and manifests at the top of a checkout. It runs nothing.
// Toolchains that fetch what they need as they build get no setup.
func Suggest(root string) Suggestion {
	p := project(root)
	var setups, checks []string
	for _, s := range []Suggestion{
		p.node(), p.python(), p.ruby(),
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
		Scripts struct{ Test string }
	}
	err := json.Unmarshal([]byte(p.read("package.json")), &manifest)
	// `npm init` writes a test script that always fails.
	if test := manifest.Scripts.Test; err != nil || test == "" || strings.Contains(test, "no test specified") {
		s.Check = ""
	}
	return s
}

func (p project) python() Suggestion {
	s := Suggestion{Check: "pytest"}
	switch {
	case p.has("uv.lock"):
		s = Suggestion{"uv sync --locked", "uv run pytest"}
	case p.has("poetry.lock"):
		s = Suggestion{"poetry install", "poetry run pytest"}
	case p.has("Pipfile.lock"):
		s = Suggestion{"pipenv sync --dev", "pipenv run pytest"}
	}
	if !p.has("pytest.ini") && !strings.Contains(p.read("pyproject.toml")+p.read("Pipfile")+p.read("requirements.txt"), "pytest") {
		s.Check = ""
	}
	return s
}

func (p project) ruby() Suggestion {
	if p.has(".rspec") {
		return p.when("Gemfile.lock", "bundle install", "bundle exec rspec")
	}
	return p.when("Gemfile.lock", "bundle install", "")
}
