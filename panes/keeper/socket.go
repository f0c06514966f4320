package keeper

import (
	"net"
	"os"
	"path/filepath"
	"syscall"

	"muster/fault"
)

const socketName = "keeper.sock"

// listenerFD is where a keeper finds the socket that its starter bound for it.
// The starter can so dial at once, with no wait for the keeper to come up.
const listenerFD = 3

// privateDir makes dir if need be, and refuses one that others could enter.
func privateDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || info.Mode().Perm()&0o077 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return fault.New(Unavailable, "%s is not a directory that only you can enter", dir).
			WithHint("remove it, or give it to your user with mode 0700")
	}
	return nil
}

func listen(path string) (*net.UnixListener, error) {
	if err := privateDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	_ = os.Remove(path) // if it stays, binding reports it
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	if err := os.Chmod(path, 0o600); err != nil {
		_ = listener.Close()
		return nil, err
	}
	return listener, nil
}

// socket is the keeper's end: a path, and the connections made to it.
type socket struct {
	path     string
	file     os.FileInfo
	listener *net.UnixListener
	arrivals chan *net.UnixConn
}

func inheritSocket() (*socket, error) {
	file := os.NewFile(listenerFD, socketName)
	listener, err := net.FileListener(file)
	unix, ok := listener.(*net.UnixListener)
	if err != nil || !ok {
		return nil, fault.New(fault.Usage, "the keeper is started by the server, not by hand").
			WithHint("run `muster server start`")
	}
	s := &socket{path: unix.Addr().String(), arrivals: make(chan *net.UnixConn)}
	s.accept(unix)
	return s, file.Close()
}

func (s *socket) accept(listener *net.UnixListener) {
	s.listener = listener
	s.file, _ = os.Stat(s.path)
	go func() {
		for {
			conn, err := listener.AcceptUnix()
			if err != nil {
				return
			}
			s.arrivals <- conn
		}
	}()
}

// mend binds the path again if a temp cleaner has removed it.
func (s *socket) mend() error {
	if _, err := os.Stat(s.path); err == nil {
		return nil
	}
	listener, err := listen(s.path)
	if err != nil {
		return err
	}
	_ = s.listener.Close()
	s.accept(listener)
	return nil
}

// remove unlinks the path, unless it now belongs to another keeper.
func (s *socket) remove() {
	if now, err := os.Stat(s.path); err == nil && s.file != nil && os.SameFile(now, s.file) {
		_ = os.Remove(s.path)
	}
	s.file = nil
}
