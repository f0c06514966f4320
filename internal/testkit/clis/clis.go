// Package clis gives tests the real agent CLIs, at the versions pinned in
// package.json, and a home in which they talk only to a mock model.
//
// "make agents" installs them. A [Home] has an environment and a PATH built
// from nothing, so an agent CLI or a key that the machine's owner has is never used.
package clis

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"muster/internal/testkit"
)

// CLI is one pinned agent CLI.
type CLI struct {
	Name string // tells the two versions of pi apart
	Kind string // muster's name for it, and the name of its command

	program string
}

// The pinned CLIs.
var (
	Claude = CLI{"claude", "claude", "@anthropic-ai/claude-code/bin/claude.exe"}
	Codex  = CLI{"codex", "codex", "@openai/codex/bin/codex.js"}
	Pi0    = CLI{"pi0", "pi", "@mariozechner/pi-coding-agent/dist/cli.js"}
	Pi1    = CLI{"pi1", "pi", "@earendil-works/pi-coding-agent/dist/bundle/cli.js"}
)

const node = "node/bin/node"

// All returns every pinned CLI.
func All() []CLI { return []CLI{Claude, Codex, Pi0, Pi1} }

// Each runs the test once for every CLI, as a subtest.
func Each(t *testing.T, test func(*testing.T, CLI)) {
	for _, cli := range All() {
		t.Run(cli.Name, func(t *testing.T) {
			cli.Require(t)
			test(t, cli)
		})
	}
}

// Require skips the test if the CLI is not installed, or fails it if MUSTER_TEST_STRICT is set.
func (c CLI) Require(tb testing.TB) {
	tb.Helper()
	if err := c.check(); err != nil {
		testkit.Missing(tb, "MUSTER_TEST_STRICT", err.Error())
	}
}

func (c CLI) check() error {
	for _, program := range []string{c.program, node} {
		if _, err := os.Stat(installed(program)); err != nil {
			return fmt.Errorf("%s is not installed; run make agents: %w", c.Name, err)
		}
	}
	return nil
}

func installed(program string) string {
	return filepath.Join(testkit.Root(), ".tools", "agents", "node_modules", program)
}
