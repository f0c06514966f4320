package confine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// trial tries what the probe's policy allows, and then each thing that it forbids. It prints what went wrong.
const trial = `cd "$0" || exit
echo x >open/new && mv open/new open/sub/moved && read -r _ <plain || { echo "it refused what it should allow"; exit 1; }
exec 2>/dev/null
(echo x >plain) && echo "it allowed a write outside"
(echo x >new) && echo "it allowed a new file outside"
(echo x >split/kept/new) && echo "it allowed a write in a read-only folder"
(read -r _ <secret/key) && echo "it allowed a hidden file to be read"
echo tried`

// Probe proves confinement on this machine by trying it, in a folder that it makes in
// parent. launcher returns the command that runs its further arguments under a policy, and
// may keep files in dir.
func Probe(ctx context.Context, parent string, launcher func(dir string, p Policy) ([]string, error)) error {
	dir, err := os.MkdirTemp(parent, "probe")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	dir = Real(dir)
	in := func(name string) string { return filepath.Join(dir, name) }
	if err := errors.Join(
		os.MkdirAll(in("open/sub"), 0o700), os.MkdirAll(in("split/kept"), 0o700), os.Mkdir(in("secret"), 0o700),
		os.WriteFile(in("plain"), []byte("x\n"), 0o600), os.WriteFile(in("secret/key"), []byte("x\n"), 0o600),
	); err != nil {
		return err
	}
	argv, err := launcher(dir, Policy{
		Writable: []string{in("open"), in("split"), "/dev/null"}, Prefixes: []string{in("login")},
		ReadOnly: []string{in("split/kept")}, Hidden: []string{in("secret")},
	})
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, argv[0], append(argv[1:], "/bin/sh", "-c", trial, dir)...)
	cmd.Env = append(os.Environ(), "PATH=/usr/bin:/bin:"+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	said := strings.TrimSpace(string(out))
	switch {
	case err == nil && said == "tried":
		return nil
	case said == "":
		return fmt.Errorf("%s could not be tried: %w", Mechanism, err)
	}
	return errors.New(strings.ReplaceAll(strings.TrimSuffix(said, "\ntried"), "\n", "; "))
}
