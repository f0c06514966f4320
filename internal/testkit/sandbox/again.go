package sandbox

import (
	"flag"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// conditionsVariable lists what a copy of the test program was started under.
const conditionsVariable = "MUSTER_TEST_CONDITIONS"

func conditions() []string { return strings.Fields(os.Getenv(conditionsVariable)) }

// again runs the body under a condition that a process cannot take on for one
// test alone. So it has run start a copy of this program, in which the same
// test reaches this call again, and takes that copy's verdict.
func again(t *testing.T, condition string, body func(*testing.T), run func(*exec.Cmd) error) {
	t.Helper()
	if slices.Contains(conditions(), condition) {
		body(t)
		return
	}
	// By this path, another user may run a program that go test keeps in a private folder.
	cmd := exec.Command("/proc/self/exe", "-test.v", "-test.run="+only(t.Name(), flag.Lookup("test.run").Value.String()))
	if deadline, ok := t.Deadline(); ok {
		cmd.Args = append(cmd.Args, "-test.timeout="+time.Until(deadline).String())
	}
	var output strings.Builder
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, lingering
	cmd.Env = append(os.Environ(), conditionsVariable+"="+strings.Join(append(conditions(), condition), " "))
	err := run(cmd)
	// Set off, so that no tool takes the copy's lines for this program's.
	said := strings.ReplaceAll("\n"+strings.TrimSpace(output.String()), "\n", "\n│ ")
	switch {
	case err != nil:
		t.Fatalf("%s: %v%s", condition, err, said)
	case strings.Contains(said, "--- SKIP: "+t.Name()+" ("):
		t.Skip(said)
	case !strings.Contains(said, "--- PASS: "+t.Name()+" ("):
		t.Fatalf("%s: the test did not run%s", condition, said)
	}
	t.Log(said)
}

// only returns a -run pattern for one test, which keeps what the user's pattern asks of its subtests.
func only(name, asked string) string {
	levels := strings.Split(name, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	if deeper := strings.Split(asked, "/"); len(deeper) > len(levels) && !strings.ContainsAny(asked, "|([") {
		levels = append(levels, deeper[len(levels):]...)
	}
	return strings.Join(levels, "/")
}
