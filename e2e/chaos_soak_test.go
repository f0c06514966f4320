//go:build soak

package e2e

import (
	"cmp"
	"os"
	"strconv"
	"testing"
)

func TestChaosSoakOfTwoHundredKills(t *testing.T) {
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("MUSTER_CHAOS_SEED"), "2"), 10, 64)
	if err != nil {
		t.Fatal(err)
	}
	landThroughChaos(t, seed, 30, 200)
}
