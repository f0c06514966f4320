package remote

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/yamux"

	"muster/fault"
)

// relayCommand holds no text of the user's. A login shell gives the far side the
// PATH and keys that the user has there, and the usual homes of muster are added.
const relayCommand = `exec "$SHELL" -lc 'exec env PATH="$PATH:$HOME/.local/bin:$HOME/go/bin" muster relay'`

const (
	// maxBanner bounds what login scripts may print before the relay starts.
	maxBanner = 1 << 20
	// sshGrace is how long an ssh that has closed its output has to say why.
	sshGrace = time.Second

	statusNotFound  = 127
	statusSSHFailed = 255
)

// Target is a machine and a folder on it.
type Target struct {
	// Host is anything that ssh accepts, such as an alias or user@name.
	Host string
	// Dir is absolute, or relative to the home folder there.
	Dir string
}

// ParseTarget reads HOST[:DIR]. An IPv6 address goes in brackets.
func ParseTarget(text string) (Target, error) {
	// ssh passes a host's name to a ProxyCommand's shell, so it may hold no syntax.
	parts := regexp.MustCompile(`(?s)^(\w[\w.@+-]*@)?(?:(\w[\w.+-]*)|\[([\w:.%]+)\])(?::(.*))?$`).FindStringSubmatch(text)
	if parts == nil {
		return Target{}, fault.New(fault.Usage, "%q is not HOST[:DIR]", text).
			WithHint("write it as for scp: box, me@box:src/app or [::1]:/srv/app; a port goes in ~/.ssh/config")
	}
	return Target{Host: parts[1] + parts[2] + parts[3], Dir: parts[4]}, nil
}

// connection is one ssh process, with a relay at its far end.
type connection struct {
	*yamux.Session
	apiVersion int
}

// connect starts ssh. Unless it may ask, it fails rather than prompt for a password.
func connect(ctx context.Context, host string, mayAsk bool) (connection, error) {
	// -a and -x keep the user's keys and display here, whatever ssh's settings say.
	args := []string{"-T", "-a", "-x", "-o", "ClearAllForwardings=yes", "-o", "RemoteCommand=none", "-o", "ConnectTimeout=20"}
	if !mayAsk {
		args = append(args, "-o", "BatchMode=yes")
	}
	var said bytes.Buffer
	ssh := exec.Command("ssh", append(args, "--", host, relayCommand)...)
	ssh.Stderr, ssh.WaitDelay = &said, sshGrace/10
	in, err := ssh.StdinPipe()
	if err != nil {
		return connection{}, err
	}
	out, err := ssh.StdoutPipe()
	if err == nil {
		err = ssh.Start()
	}
	if err != nil {
		return connection{}, fault.New(Refused, "cannot run ssh: %w", err).WithHint("install the OpenSSH client")
	}
	end := sync.OnceValue(func() error {
		_, _ = ssh.Process.Kill(), ssh.Wait() // it may have ended already, and its status is kept
		return nil
	})
	defer context.AfterFunc(ctx, func() { _, _ = ssh.Process.Kill(), out.Close() })()

	lines := bufio.NewReader(out)
	theirs, apiVersion, found := awaitHello(lines)
	if !found {
		defer time.AfterFunc(sshGrace, func() { _ = ssh.Process.Kill() }).Stop()
		_ = ssh.Wait() // explain reads the status
		return connection{}, explain(host, ssh.ProcessState.ExitCode(), lastLines(said.String()))
	}
	if theirs != version {
		_ = end()
		return connection{}, mismatch(host, "link", theirs, version)
	}
	session, err := yamux.Client(duplex{lines, in, end}, multiplexing())
	return connection{session, apiVersion}, err
}

func awaitHello(lines *bufio.Reader) (link, api int, found bool) {
	for read := 0; read < maxBanner; {
		line, err := lines.ReadSlice('\n')
		if err == io.EOF || len(line) == 0 {
			break
		}
		if _, err := fmt.Sscanf(string(line), hello, &link, &api); err == nil {
			return link, api, true
		}
		read += len(line)
	}
	return 0, 0, false
}

func lastLines(text string) string {
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	return strings.Join(lines[max(0, len(lines)-3):], "; ")
}

func explain(host string, status int, said string) error {
	switch {
	case status == statusNotFound:
		return fault.New(NoMuster, "%s has no muster on its PATH: %s", host, said).
			WithHint("install it there, in ~/.local/bin or anywhere on a login shell's PATH")
	case status == statusSSHFailed && (strings.Contains(said, "Permission denied") || strings.Contains(said, "Host key verification failed")):
		return fault.New(Refused, "ssh was not let into %s: %s", host, said).WithHint("see that `ssh %s` works", host)
	case status == statusSSHFailed:
		return fault.New(Unreachable, "ssh cannot reach %s: %s", host, said).WithHint("see that `ssh %s` works", host).Temporary()
	case status < 0:
		return fault.New(Unreachable, "%s did not answer in time", host).WithHint("see that `ssh %s` works", host).Temporary()
	}
	return fault.New(Mismatch, "the muster on %s did not start a relay (exit status %d): %s", host, status, said).
		WithHint("install the same release of muster on both machines")
}

func mismatch(host, what string, theirs, ours int) error {
	older := host
	if ours < theirs {
		older = "this machine"
	}
	return fault.New(Mismatch, "the muster on %s speaks version %d of the %s, and this one version %d", host, theirs, what, ours).
		WithHint("upgrade muster on %s", older)
}
