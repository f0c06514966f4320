//go:build soak

package e2e

import (
	"testing"

	"muster/internal/testkit/clis"
	"muster/internal/testkit/sandbox"
)

func TestSoakEveryPromptArrivesOnce(t *testing.T) {
	eachRealCLI(t, func(t *testing.T, cli clis.CLI) {
		a := newRealAgent(t, sandbox.WithCLI(cli))
		a.start(cli.Kind).OK()
		a.deliverAwkwardPrompts(300)
	})
}
