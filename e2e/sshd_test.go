package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"muster/internal/testkit"
	"muster/internal/testkit/sandbox"
)

// twoMachines returns two users who share nothing. For the near one, the host
// "box" is a real OpenSSH server that logs in as the far one.
func twoMachines(t *testing.T) (near, far *sandbox.Sandbox, between *cable) {
	t.Helper()
	ssh := testkit.RequireProgram(t, "ssh")
	sshd, err := exec.LookPath("sshd")
	if err != nil {
		sshd = testkit.RequireProgram(t, "/usr/sbin/sshd")
	}
	if _, err := os.Stat("/run/sshd"); err != nil && os.Getuid() == 0 {
		testkit.Missing(t, "CI", "root's sshd needs the folder /run/sshd")
	}
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	near, far = sandbox.New(t, sandbox.WithEnv("NEAR_SECRET=hunter2")), sandbox.New(t)
	keys := far.In(far.Root + "/ssh")
	for _, key := range []string{"host", "user", "stranger"} {
		keys.Exec("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).OK()
	}
	spare := listenOnLoopback(t)
	spare.Close()
	far.Write(far.Dir+"/.profile", far.Read(far.Dir+"/.profile")+"export FAR_SETTING=from-profile\nprintf 'Welcome to box'\n")
	server := far.StartCmd(far.Cmd(sshd, "-D", "-e", "-f", keys.Write("sshd_config", fmt.Sprintf(
		"ListenAddress %s\nHostKey %s\nAuthorizedKeysFile %s\nPidFile none\nStrictModes no\nUsePAM no\nPermitUserRC no\n"+
			"PasswordAuthentication no\nKbdInteractiveAuthentication no\nSetEnv \"%s\"\n",
		spare.Addr(), keys.Path("host"), keys.Path("user.pub"), strings.Join(far.Env, `" "`)))))
	far.Eventually("sshd to listen", func() bool { return strings.Contains(server.Output().Stderr, "Server listening") || server.Exited() })
	if server.Exited() {
		t.Fatal(server.Output())
	}

	between = newCable(t, spare.Addr().String())
	config := keys.Write("ssh_config", fmt.Sprintf(
		"Host box\nIdentityFile %s\nHost locked\nIdentityFile %s\nHost *\nHostName 127.0.0.1\nPort %d\nUser %s\nIdentitiesOnly yes\n"+
			"HostKeyAlias box\nUserKnownHostsFile %s\nStrictHostKeyChecking yes\nKexAlgorithms curve25519-sha256\n",
		keys.Path("user"), keys.Path("stranger"), between.Addr().(*net.TCPAddr).Port, me.Username, keys.Write("known_hosts", "box "+keys.Read("host.pub"))))
	// ssh finds its settings by the password file, not by HOME.
	executable(t, near.Bin+"/ssh", fmt.Sprintf(`exec %s -F %s "$@"`, ssh, config))
	return near, far, between
}

// executable puts a shell script at a path, in place of any link there.
func executable(t *testing.T, path, script string) {
	t.Helper()
	// Written by a child, as a file that this process has had open for writing may be too busy to run.
	if out, err := exec.Command("sh", "-ec", `rm -f "$0"; printf '#!/bin/sh\n%s\n' "$1" >"$0"; chmod +x "$0"`, path, script).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func listenOnLoopback(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

// cable carries connections to an address, and fails when it is told to.
type cable struct {
	net.Listener
	// down refuses new connections, which refused counts.
	down    atomic.Bool
	refused atomic.Int64
	// deafAfter, if set, loses the replies on a connection that has sent that many bytes.
	deafAfter atomic.Int64
	conns     sync.Map
}

func newCable(t *testing.T, to string) *cable {
	c := &cable{Listener: listenOnLoopback(t)}
	t.Cleanup(func() {
		c.Close()
		c.cut()
	})
	go func() {
		for {
			conn, err := c.Accept()
			if err != nil {
				return
			}
			go c.carry(conn, to)
		}
	}()
	return c
}

func (c *cable) carry(near net.Conn, to string) {
	defer near.Close()
	if c.down.Load() {
		c.refused.Add(1)
		return
	}
	far, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	defer far.Close()
	c.conns.Store(near, nil)
	var sent atomic.Int64
	go func() {
		defer near.Close()
		_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
			if limit := c.deafAfter.Load(); limit > 0 && sent.Load() > limit {
				return len(p), nil
			}
			return near.Write(p)
		}), far)
	}()
	_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
		sent.Add(int64(len(p)))
		return far.Write(p)
	}), near)
}

func (c *cable) cut() {
	for conn := range c.conns.Range {
		conn.(net.Conn).Close()
	}
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }
