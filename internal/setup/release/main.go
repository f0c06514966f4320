// Command release builds the archives that `make dist` leaves in dist/, and
// their checksums. One commit and one version of Go always give the same bytes.
// It runs in the module's root.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

var (
	version   = flag.String("version", "", "the version in the archives' names")
	ldflags   = flag.String("ldflags", "", "the linker's flags, which stamp the version")
	seconds   = flag.Int64("time", 0, "the time of every file, in seconds since 1970")
	platforms = flag.String("platforms", "", "OS/ARCH pairs, parted by spaces")
	folder    = flag.String("out", "dist", "the folder to write to")
)

// printed are the files that muster itself prints, and the arguments for each.
var printed = map[string][]string{
	"man/muster.1":            {"manual", "--man"},
	"completions/muster.bash": {"completion", "bash"},
	"completions/_muster":     {"completion", "zsh"},
	"completions/muster.fish": {"completion", "fish"},
}

func main() {
	flag.Parse()
	if err := release(); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func release() error {
	if *version == "" || *platforms == "" {
		return errors.New("-version and -platforms are required; run `make dist` in a git checkout")
	}
	work, err := os.MkdirTemp("", "muster-release")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	binary := filepath.Join(work, "muster")
	files, err := manuals(binary)
	if err = errors.Join(err, os.MkdirAll(*folder, 0o777)); err != nil {
		return err
	}
	var sums []byte
	for platform := range strings.FieldsSeq(*platforms) {
		if err := compile(platform, binary); err != nil {
			return err
		}
		if files[program], err = os.ReadFile(binary); err != nil {
			return err
		}
		if files["THIRD_PARTY_LICENSES"], err = licences(platform); err != nil {
			return err
		}
		name := "muster_" + *version + "_" + strings.ReplaceAll(platform, "/", "_")
		archive, err := pack(name, files, time.Unix(*seconds, 0))
		if err != nil {
			return err
		}
		path := filepath.Join(*folder, name+".tar.gz")
		if err := os.WriteFile(path, archive, 0o666); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), filepath.Base(path))
		fmt.Println(path)
	}
	return os.WriteFile(filepath.Join(*folder, "SHA256SUMS"), sums, 0o666)
}

// manuals returns the files that are the same on every platform.
func manuals(binary string) (map[string][]byte, error) {
	if err := compile(runtime.GOOS+"/"+runtime.GOARCH, binary); err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	pages, err := filepath.Glob("docs/*.*")
	for _, path := range append(pages, "LICENSE", "README.md", "CHANGELOG.md") {
		content, unread := os.ReadFile(path)
		files[path], err = content, errors.Join(err, unread)
	}
	for path, args := range printed {
		content, failed := output(exec.Command(binary, args...))
		files[path], err = content, errors.Join(err, failed)
	}
	return files, err
}

func compile(platform, binary string) error {
	_, err := goFor(platform, "build", "-trimpath", "-buildvcs=false", "-ldflags", "-s -w "+*ldflags, "-o", binary, "./cmd/muster")
	return err
}

// licences gathers the notices of Go and of each module in the binary, which their licences require.
func licences(platform string) (text []byte, _ error) {
	const format = "{{if .Standard}}Go\t{{.Root}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Version}}\t{{.Module.Dir}}{{end}}"
	list, err := goFor(platform, "list", "-deps", "-f", format, "./cmd/muster")
	if err != nil {
		return nil, err
	}
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(string(list)))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), "\t")
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return e.IsDir() || !notice.MatchString(e.Name()) })
		if len(entries) == 0 {
			return nil, fmt.Errorf("%s has no licence in %s", module, dir)
		}
		for _, entry := range entries {
			content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "==== %s: %s\n\n%s\n", module, entry.Name(), content)
		}
	}
	return text, nil
}

var notice = regexp.MustCompile(`(?i)licen[cs]e|^copying|^notice`)

func goFor(platform string, args ...string) ([]byte, error) {
	system, arch, _ := strings.Cut(platform, "/")
	cmd := exec.Command("go", args...)
	// Each is set so that the builder's own choice does not reach the binary.
	cmd.Env = append(os.Environ(), "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly", "GOWORK=off")
	return output(cmd)
}

func output(cmd *exec.Cmd) ([]byte, error) {
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmd, err)
	}
	return out, nil
}
