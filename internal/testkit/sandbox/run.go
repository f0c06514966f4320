package sandbox

import (
	"fmt"
	"os"
	"path/filepath"

	"muster/internal/testkit"
	"muster/internal/testkit/offline"
)

const binaryVariable = "MUSTER_TEST_BINARY"

// Binary returns the path of the muster that Run built.
func Binary() string { return os.Getenv(binaryVariable) }

// Run builds muster and the fake agent, and then runs main with only a loopback network:
//
//	func TestMain(m *testing.M) { os.Exit(sandbox.Run(m.Run)) }
func Run(main func() int) int {
	if len(conditions()) > 0 {
		return main() // a copy for one test, for which all this is done
	}
	if offline.Inside() {
		return offline.Run(main)
	}
	dir, err := os.MkdirTemp("", "muster-build")
	if err == nil {
		defer os.RemoveAll(dir)
		err = build(dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return offline.Run(main)
}

// build comes first, as it may need the network to fetch modules.
func build(dir string) error {
	binary := filepath.Join(dir, "muster")
	if err := testkit.Build("./cmd/muster", binary); err != nil {
		return err
	}
	if _, err := testkit.FakeProgram(); err != nil {
		return err
	}
	if err := os.Chmod(dir, 0o755); err != nil { // for AsUser
		return err
	}
	return os.Setenv(binaryVariable, binary)
}
