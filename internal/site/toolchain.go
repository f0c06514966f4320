package site

import (
	"path/filepath"
	"slices"
)

// toolchains has, by a file that marks a kind of project, the programs that a CLI under its own rules must be let run.
var toolchains = map[string][]string{
	"go.mod":           {"go", "gofmt", "golangci-lint"},
	"package.json":     {"node", "npm", "npx", "pnpm", "yarn", "bun"},
	"pyproject.toml":   {"python", "python3", "pip", "pytest", "uv", "poetry", "ruff", "mypy", "tox"},
	"setup.py":         {"python", "python3", "pip", "pytest", "tox"},
	"requirements.txt": {"python", "python3", "pip", "pytest"},
	"Cargo.toml":       {"cargo"},
	"Makefile":         {"make"},
	"pom.xml":          {"mvn", "./mvnw"},
	"gradlew":          {"./gradlew"},
	"Gemfile":          {"bundle", "ruby", "rake"},
}

// toolchainOf lists the programs for the project in dir.
func toolchainOf(dir string) (programs []string) {
	for marker, some := range toolchains {
		if exists(filepath.Join(dir, marker)) {
			programs = append(programs, some...)
		}
	}
	slices.Sort(programs)
	return slices.Compact(programs)
}
