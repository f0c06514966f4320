package testkit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// FakeVariable names a fake agent that is already built, for a process that may not write to .tools.
const FakeVariable = "MUSTER_TEST_FAKE"

// FakeProgram builds the fake agent once and returns its path. It is kept
// under .tools, where the tests of every package share it and go build finds it up to date.
var FakeProgram = sync.OnceValues(func() (string, error) {
	if built := os.Getenv(FakeVariable); built != "" {
		return built, nil
	}
	dir := filepath.Join(Root(), ".tools", fmt.Sprint("fake-race-", raceEnabled()))
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	path := filepath.Join(dir, "fake")
	return path, Build("./internal/testkit/fake", path)
})

// Fake is a way to start the fake agent, and what the agents so started have received.
type Fake struct {
	Command []string

	tb   testing.TB
	logs string
}

// NewFake prepares a fake agent with the given flags, which
// "go run ./internal/testkit/fake -h" lists. It starts nothing.
func NewFake(tb testing.TB, flags ...string) *Fake {
	tb.Helper()
	return NewFakeIn(tb, tb.TempDir(), flags...)
}

// NewFakeIn is like NewFake, with the logs in the given folder.
func NewFakeIn(tb testing.TB, logs string, flags ...string) *Fake {
	tb.Helper()
	program, err := FakeProgram()
	if err != nil {
		tb.Fatal(err)
	}
	return &Fake{Command: append([]string{program, "-log", logs}, flags...), tb: tb, logs: logs}
}

// Received returns every byte read from the terminal.
func (f *Fake) Received() string {
	f.tb.Helper()
	return string(f.log("bytes"))
}

// Prompts returns the prompts submitted, in order. Line ends in a paste have become \n.
func (f *Fake) Prompts() []string {
	f.tb.Helper()
	var prompts []string
	for line := range bytes.Lines(f.log("prompts")) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // still being written
		}
		var prompt string
		if err := json.Unmarshal(line, &prompt); err != nil {
			f.tb.Fatal(err)
		}
		prompts = append(prompts, prompt)
	}
	return prompts
}

func (f *Fake) log(name string) []byte {
	f.tb.Helper()
	content, err := os.ReadFile(filepath.Join(f.logs, name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		f.tb.Fatal(err)
	}
	return content
}
