// Package project finds the server that belongs to a folder, and names the
// places where that server keeps things. It reads files and starts no git, as
// every command passes through it.
package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"muster/fault"
	"muster/internal/base/environ"
	"muster/worktree"
)

// UnsafeDirectory means that the socket's folder could be used by another user.
const UnsafeDirectory fault.Code = "unsafe_directory"

// maxRuntimeDir leaves room for a socket's name within the 104 bytes that macOS allows.
const maxRuntimeDir = 88

// Project is a git repository or, outside any, the user's own server.
type Project struct {
	// GitDir is git's common dir, and empty outside a repository.
	GitDir string
	// State holds the database, the log and the locks.
	State string

	env environ.Env
	id  identity
}

// Find returns the project that dir belongs to.
func Find(dir string, env environ.Env) Project {
	gitDir, err := worktree.Locate(dir)
	if err != nil {
		gitDir = ""
	}
	return At(gitDir, env)
}

// At returns the project of a git common dir; "" gives the user's own.
func At(gitDir string, env environ.Env) Project {
	if gitDir == "" {
		return Project{State: filepath.Join(userDir(env, "XDG_STATE_HOME", ".local/state"), "user"), env: env}
	}
	p := Project{GitDir: gitDir, State: filepath.Join(gitDir, "muster"), env: env}
	p.id = p.identify()
	return p
}

// UserSettings is the path of the user's own settings.
func UserSettings(env environ.Env) string {
	return filepath.Join(userDir(env, "XDG_CONFIG_HOME", ".config"), "config.toml")
}

func userDir(env environ.Env, variable, underHome string) string {
	return filepath.Join(cmp.Or(env.Get(variable), filepath.Join(env.Get("HOME"), underHome)), "muster")
}

// Name is the repository's folder name.
func (p Project) Name() string {
	if p.GitDir == "" {
		return "user"
	}
	dir := strings.TrimSuffix(strings.TrimSuffix(p.GitDir, ".git"), "/")
	return filepath.Base(dir)
}

func (p Project) folder() string { return cmp.Or(p.id.Name, p.Name()) + "-" + p.Key() }

// Database is the SQLite file.
func (p Project) Database() string { return filepath.Join(p.State, "muster.db") }

// Log is the server's log.
func (p Project) Log() string { return filepath.Join(p.State, "server.log") }

// Data holds the worktrees, out of reach of the user's test runners and linters.
func (p Project) Data() string {
	return filepath.Join(userDir(p.env, "XDG_DATA_HOME", ".local/share"), p.folder())
}

// Temp holds a private folder for each agent. Builds go there, so it is on a disk. So do
// sockets, whose paths are limited, so it is short.
func (p Project) Temp() string {
	return filepath.Join(userDir(p.env, "XDG_CACHE_HOME", ".cache"), p.Key())
}

// FormerTemp is what Temp was in the first release, whose agents may have outlived an upgrade.
func (p Project) FormerTemp() string { return filepath.Join(filepath.Dir(p.Temp()), p.folder()) }

// SocketName is the server's socket within Runtime.
const SocketName = "server.sock"

// Socket is where the server listens.
func (p Project) Socket() string { return filepath.Join(p.Runtime(), SocketName) }

// Runtime holds the sockets. A server records its choice, because a login
// shell, cron and ssh do not agree on XDG_RUNTIME_DIR.
func (p Project) Runtime() string {
	recorded, _ := os.ReadFile(p.runtimeRecord())
	if dir := string(recorded); filepath.Base(dir) == p.Key() && checkPrivate(dir) == nil {
		return dir
	}
	dir := filepath.Join(p.env.Get("XDG_RUNTIME_DIR"), "muster", p.Key())
	if !filepath.IsAbs(dir) || len(dir) > maxRuntimeDir || checkOwned(p.env.Get("XDG_RUNTIME_DIR")) != nil {
		dir = filepath.Join(sharedTemp(), fmt.Sprintf("muster-%d", os.Getuid()), p.Key())
	}
	return dir
}

// sharedTemp is where sockets go when the user has no folder for them. Landlock can keep an agent
// from them only by keeping it from that whole folder, and /tmp is the one that programs need.
func sharedTemp() string {
	if runtime.GOOS == "linux" && unix.Access("/var/tmp", unix.W_OK) == nil {
		return "/var/tmp"
	}
	return "/tmp"
}

// OwnFolders are those in which muster keeps what is not temporary, for this project and the user's others.
func (p Project) OwnFolders() []string {
	return []string{
		p.State, filepath.Dir(p.Runtime()), filepath.Dir(p.Data()), filepath.Dir(UserSettings(p.env)), userDir(p.env, "XDG_STATE_HOME", ".local/state"),
	}
}

// Confined reports whether this process is one that muster confines. The kernel
// shows that even if the process has been given another environment.
func (p Project) Confined() bool {
	if p.env.Confined() {
		return true
	}
	log, err := os.OpenFile(p.Log(), os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		_ = log.Close()
	}
	return errors.Is(err, fs.ErrPermission) && unix.Access(p.Log(), unix.W_OK) == nil
}

// MakeRuntimeAt creates and records a runtime folder that Runtime has named.
func (p Project) MakeRuntimeAt(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := CheckRuntime(dir); err != nil {
		return err
	}
	if recorded, _ := os.ReadFile(p.runtimeRecord()); string(recorded) == dir {
		return nil // so that a full disk does not keep a server from starting
	}
	return renameio.WriteFile(p.runtimeRecord(), []byte(dir), 0o600)
}

// CheckRuntime refuses a runtime folder, made or not, that another user could reach into.
func CheckRuntime(dir string) error {
	for _, level := range []string{filepath.Dir(dir), dir} {
		if err := checkPrivate(level); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (p Project) runtimeRecord() string { return filepath.Join(p.State, "runtime") }

func checkOwned(dir string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Getuid() {
		return fault.New(UnsafeDirectory, "%s belongs to another user", dir).
			WithHint("set XDG_RUNTIME_DIR to a folder of your own")
	}
	return nil
}

func checkPrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || info.Mode().Perm()&0o077 != 0 {
		return fault.New(UnsafeDirectory, "%s is not a private folder", dir).WithHint("run `chmod 700 %s`", dir)
	}
	return checkOwned(dir)
}

// Trusted reports whether the user has run `muster trust` here. The mark is
// inside git's own folder, which a clone does not carry.
func (p Project) Trusted() bool {
	_, err := os.Stat(p.trustMark())
	return err == nil
}

// SetTrusted gives or takes back trust.
func (p Project) SetTrusted(trusted bool) error {
	if !trusted {
		return errors.Join(os.RemoveAll(p.trustMark()), os.RemoveAll(p.TypedSettings()))
	}
	if err := os.MkdirAll(p.State, 0o700); err != nil {
		return err
	}
	return os.WriteFile(p.trustMark(), nil, 0o600)
}

// TypedSettings is the record of what the user has set in the project's settings, which needs no trust.
func (p Project) TypedSettings() string { return filepath.Join(p.State, "typed.toml") }

func (p Project) trustMark() string { return filepath.Join(p.State, "trusted") }
