package rig

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"muster/internal/testkit"
	"muster/internal/testkit/sandbox"
)

var profileDir = flag.String("profile", "", "write CPU and heap profiles of muster's server and session to this `folder`; the figures then include the profiler")

// buildInProfiler has later builds add testdata/profiler.go to muster, which otherwise holds no profiler.
func buildInProfiler() (overlay string, _ error) {
	flags, err := exec.Command("go", "env", "GOFLAGS").Output()
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp("", "overlay*.json")
	if err != nil {
		return "", err
	}
	root := testkit.Root()
	added := map[string]string{root + "/cmd/muster/profiler.go": root + "/bench/rig/testdata/profiler.go"}
	return file.Name(), errors.Join(
		json.NewEncoder(file).Encode(struct{ Replace map[string]string }{added}),
		file.Close(),
		os.MkdirAll(*profileDir, 0o777),
		os.Setenv("GOFLAGS", strings.TrimSpace(string(flags))+" -overlay="+file.Name()),
	)
}

func (s *Stage) saveProfiles() (err error) {
	if *profileDir == "" || s.Program != sandbox.Binary() {
		return nil
	}
	for _, p := range s.own() {
		args, _ := p.CmdlineSlice() // one that has ended has no profile
		if len(args) < 2 || !slices.Contains([]string{"server", "attach"}, args[1]) {
			continue
		}
		written := fmt.Sprintf("%s/%d", s.Getenv("TMPDIR"), p.Pid)
		err = errors.Join(err, p.SendSignal(syscall.SIGUSR1))
		testkit.Poll(testkit.Patience, func() bool {
			_, missing := os.Stat(written + ".heap")
			return missing == nil
		})
		for _, kind := range []string{".cpu", ".heap"} {
			profile, unread := os.ReadFile(written + kind)
			err = errors.Join(err, unread, os.WriteFile(filepath.Join(*profileDir, s.name+"-"+args[1]+kind+".prof"), profile, 0o666))
		}
	}
	return err
}
