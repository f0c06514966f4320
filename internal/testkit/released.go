package testkit

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/gofrs/flock"
)

// Released returns the path of muster as it was at a commit. It is built once,
// from git's history and the modules in Go's cache, and kept under .tools.
// Without that history the test is skipped, or fails if CI is set.
func Released(tb testing.TB, commit string) string {
	tb.Helper()
	dir := filepath.Join(Root(), ".tools", "released", commit+"-"+runtime.GOOS+"-"+runtime.GOARCH)
	program := filepath.Join(dir, "muster")
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := errors.Join(os.MkdirAll(dir, 0o777), lock.Lock()); err != nil {
		tb.Fatal(err)
	}
	defer lock.Close()
	if _, err := os.Stat(program); err == nil {
		return program
	}
	source := tb.TempDir()
	archive := filepath.Join(source, "source.tar")
	if err := runIn(Root(), "git", "archive", "-o", archive, commit); err != nil {
		Missing(tb, "CI", fmt.Sprintf("git's history lacks %s, as in a shallow clone or an archive: %v", commit, err))
	}
	// The rename keeps a build that was cut short from passing for a whole one.
	const build = `tar -xf "$0"; go build -buildvcs=false -o "$1.new" ./cmd/muster; mv "$1.new" "$1"`
	if err := runIn(source, "sh", "-ec", build, archive, program); err != nil {
		tb.Fatalf("building %s, whose modules must be in Go's cache: %v", commit, err)
	}
	return program
}

func runIn(dir, name string, args ...string) error {
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}
