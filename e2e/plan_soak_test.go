//go:build soak

package e2e

import (
	"fmt"
	"testing"
)

func TestPlanSoakOfRandomShapes(t *testing.T) {
	for seed := uint64(4); seed < 44; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { landRandomPlan(t, seed) })
	}
}
