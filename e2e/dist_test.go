//go:build soak

package e2e

import (
	"debug/elf"
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"

	"muster/internal/testkit"
	"muster/internal/testkit/sandbox"
)

// TestSoakInstalls follows docs/install.md on what is committed, in clones outside the checkout.
func TestSoakInstalls(t *testing.T) {
	builder := sandbox.New(t)
	clone := func(name string) *sandbox.Sandbox {
		dir := builder.Root + "/" + name
		builder.Git("clone", "--quiet", "file://"+testkit.Root(), dir)
		return builder.In(dir)
	}
	// A cold build takes longer than the sandbox allows a command.
	build := func(t *testing.T, in *sandbox.Sandbox, program string, args ...string) {
		t.Helper()
		if out, err := in.Cmd(program, args...).CombinedOutput(); err != nil {
			t.Fatalf("%s %q: %v\n%s", program, args, err, out)
		}
	}
	source := clone("source")
	commit := source.Git("rev-parse", "HEAD")

	t.Run("archive", func(t *testing.T) {
		other := clone("elsewhere")
		for _, in := range []*sandbox.Sandbox{source, other} {
			build(t, in, "make", "dist", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
		}
		sums := source.Read("dist/SHA256SUMS")
		if again := other.Read("dist/SHA256SUMS"); again != sums {
			t.Errorf("two clones gave different archives:\n%s%s", sums, again)
		}
		build(t, source.In("dist"), "shasum", "-a", "256", "-c", "SHA256SUMS")
		unpacked := builder.In(builder.Root + "/unpacked")
		build(t, unpacked, "tar", "-xzf", source.Path("dist/"+strings.Fields(sums)[1]), "--strip-components=1")
		for path, want := range map[string]string{
			"LICENSE": "MIT", "THIRD_PARTY_LICENSES": "modernc.org/sqlite", "man/muster.1": ".SS muster land", "docs/install.md": "# Install",
			"completions/muster.bash": "__start_muster", "completions/_muster": "#compdef muster", "completions/muster.fish": "complete -c muster",
		} {
			if !strings.Contains(unpacked.Read(path), want) {
				t.Errorf("%s lacks %q", path, want)
			}
		}
		if runtime.GOOS == "linux" {
			requireStatic(t, unpacked.Path("muster"))
		}
		landsATask(t, unpacked.Path("muster"), commit)
	})
	t.Run("make install", func(t *testing.T) {
		build(t, source, "make", "install")
		landsATask(t, builder.Dir+"/.local/bin/muster", commit)
	})
	t.Run("go install", func(t *testing.T) {
		build(t, source, "go", "install", "./cmd/muster")
		landsATask(t, builder.Dir+"/go/bin/muster", commit)
	})
}

func requireStatic(t *testing.T, binary string) {
	file, err := elf.Open(binary)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if libraries, err := file.ImportedLibraries(); err != nil || len(libraries) > 0 {
		t.Errorf("the binary needs %q (%v)", libraries, err)
	}
}

// landsATask does the main job as a new user, whose only muster is the binary.
func landsATask(t *testing.T, binary, commit string) {
	s := sandbox.New(t, sandbox.WithSettings(`check = "test -f hello.txt"`))
	if err := errors.Join(os.Remove(s.Bin+"/muster"), s.Link("muster", binary), s.AddKind("scripted", binary, "scripted-agent")); err != nil {
		t.Fatal(err)
	}
	if version := s.JSON("version").OK(); version.Field("commit") != commit || version.Field("modified") != "false" {
		t.Errorf("the build of %s calls itself %s", commit, version.Stdout)
	}
	s.JSON("run", "Say hello"+sandbox.Script("", "write hello.txt Hello", "commit Say hello", "finish done Said hello"), "--land", "merge").OK()
	if got := s.Git("show", "main:hello.txt"); got != "Hello" {
		t.Errorf("main has %q", got)
	}
}
