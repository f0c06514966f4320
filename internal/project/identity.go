package project

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"muster/fault"
	"muster/worktree"
)

const (
	identityVersion = 1
	// identityFile is in git's own folder, so a move carries it and a clone does not.
	identityFile = "muster-identity"
	keyBytes     = 5
)

// identity names a repository's sockets and worktrees for life.
type identity struct {
	Version int    `json:"version"`
	Key     string `json:"key"`
	// Name is the repository's when muster first saw it.
	Name string `json:"name"`
	// GitDir is where it was last used. It is bytes, as a path need not be UTF-8.
	GitDir []byte `json:"git_dir"`
}

// readIdentity returns the zero value for a file that is missing or not to be believed.
func readIdentity(gitDir string) (id identity) {
	text, _ := os.ReadFile(filepath.Join(gitDir, identityFile))
	if json.Unmarshal(text, &id) != nil || id.Version != identityVersion || strings.Contains(id.Name, "/") {
		return identity{}
	}
	if key, err := hex.DecodeString(id.Key); err != nil || len(key) != keyBytes {
		return identity{}
	}
	return id
}

// identify returns the stored identity, unless this is a copy of the repository that owns it.
func (p Project) identify() identity {
	id := readIdentity(p.GitDir)
	if id.Key == "" || string(id.GitDir) == p.GitDir {
		return id
	}
	forwarded, _ := os.Readlink(p.forwarding(id))
	if slices.ContainsFunc([]string{string(id.GitDir), forwarded}, func(other string) bool {
		return other != "" && !sameFile(other, p.GitDir) && readIdentity(other).Key == id.Key
	}) {
		return identity{}
	}
	return id
}

// forwarding is a link to where a repository has moved, for its older copies to find.
func (p Project) forwarding(id identity) string {
	return filepath.Join(userDir(p.env, "XDG_STATE_HOME", ".local/state"), "moved", id.Key)
}

func sameFile(a, b string) bool {
	one, err := os.Stat(a)
	other, otherErr := os.Stat(b)
	return err == nil && otherErr == nil && os.SameFile(one, other)
}

// Key tells projects apart. Until a repository is settled, it is one that no server has.
func (p Project) Key() string {
	if p.id.Key != "" {
		return p.id.Key
	}
	sum := sha256.Sum256([]byte(p.State))
	return hex.EncodeToString(sum[:keyBytes])
}

// Settle makes the project's private folder and returns the project with its
// lasting identity: a new one for a clone or a copy, and the same after a move.
func (p Project) Settle() (Project, error) {
	if p.GitDir != "" {
		if found, _ := worktree.Locate(p.GitDir); !sameFile(found, p.GitDir) {
			return p, fault.New(worktree.NotARepository, "the repository at %s was moved or deleted", p.GitDir).
				WithHint("if it was moved, run muster from its new place, where its work goes on")
		}
		if err := p.claim(); err != nil {
			return p, err
		}
	}
	return p, makePrivate(p.State)
}

func (p *Project) claim() error {
	lock := flock.New(p.GitDir, flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	switch p.id = p.identify(); {
	case string(p.id.GitDir) == p.GitDir:
		return nil
	case p.id.Key == "":
		var key [keyBytes]byte
		rand.Read(key[:])
		p.id = identity{Version: identityVersion, Key: hex.EncodeToString(key[:]), Name: strings.ToValidUTF8(p.Name(), "_")}
	default:
		link := p.forwarding(p.id)
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), renameio.Symlink(p.GitDir, link)); err != nil {
			return err
		}
	}
	p.id.GitDir = []byte(p.GitDir)
	text, _ := json.Marshal(p.id) // plain data always encodes
	return renameio.WriteFile(filepath.Join(p.GitDir, identityFile), text, 0o600, renameio.WithTempDir(p.GitDir))
}

// makePrivate makes a folder, or one that is there, the user's alone.
func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.Chmod(dir, 0o700)
}
