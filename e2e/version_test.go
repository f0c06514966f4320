package e2e

import (
	"runtime"
	"testing"

	"muster/internal/testkit/sandbox"
)

// The tests' build records no commit. TestSoakInstalls has those that do.
func TestVersionOfAnUnstampedBuild(t *testing.T) {
	t.Parallel()
	s := sandbox.New(t)
	want := "muster devel (commit not recorded, " + runtime.Version() + ", " + runtime.GOOS + "/" + runtime.GOARCH + ")\n"
	for _, form := range []string{"version", "--version"} {
		if got := s.Muster(form).OK().Stdout; got != want {
			t.Errorf("%s printed %q, not %q", form, got, want)
		}
		if got := s.JSON(form).OK().Field("version"); got != "devel" {
			t.Errorf("%s --json gave the version %q", form, got)
		}
	}
}
