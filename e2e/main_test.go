// Package e2e tests the built muster as its users meet it. See docs/testing.md.
package e2e

import (
	"os"
	"testing"

	"muster/internal/testkit/sandbox"
)

func TestMain(m *testing.M) { os.Exit(sandbox.Run(m.Run)) }

func TestScripts(t *testing.T) { sandbox.Scripts(t, "testdata") }
