//go:build soak

package e2e

import (
	"strings"
	"testing"

	"muster/internal/testkit/sandbox"
)

// A link that goes silent, as when a laptop changes networks, takes half a minute to notice.
func TestSoakHostOutlivesASilentLink(t *testing.T) {
	near, far, cable := twoMachines(t)
	gate := far.Root + "/go-on"
	run := near.Start("--host=box:"+far.Repo, "run", "Wait"+sandbox.Script("", "sh until [ -e "+gate+" ]; do sleep 0.1; done", "finish nothing Waited"))
	near.Eventually("the first progress", func() bool { return strings.Contains(run.Output().Stderr, " t1 ") })
	cable.down.Store(true)
	cable.deafAfter.Store(1)
	far.Write(gate, "")
	near.Eventually("an attempt to reconnect", func() bool { return cable.refused.Load() > 0 })
	cable.deafAfter.Store(0)
	cable.down.Store(false)
	run.Wait().OK()
}
