package site

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"muster/confine"
	"muster/detect"
	"muster/internal/base/environ"
)

// state is where a confined CLI keeps its login and its conversations.
type state struct {
	paths, prefixes, vars []string
}

// stateOf resolves a kind's state, and makes its first folder, as only what exists can be granted.
func stateOf(kind detect.Kind, env environ.Env) (s state, _ error) {
	if s.paths = resolve(env, kind.State...); len(s.paths) == 0 {
		return s, nil
	}
	if missing(s.paths[0]) {
		if err := os.MkdirAll(s.paths[0], 0o700); err != nil {
			return s, err
		}
	}
	file := expand(kind.HomeFile.Path, env)
	switch {
	case file == "" || env.Get(kind.HomeFile.MovedBy) != "":
		return s, nil
	case confine.HasPrefixes:
		s.prefixes = []string{confine.Real(file)} // its lock and its temporary copies are named after it
		return s, nil
	}
	// Landlock cannot let a file in the home folder be replaced. The CLI would
	// then rewrite it in place and without its lock, and agents would tear it.
	s.vars = []string{kind.HomeFile.MovedBy + "=" + expand(kind.State[0], env)}
	return s, follow(file, filepath.Join(s.paths[0], filepath.Base(file)))
}

// follow brings into a copy what has changed in the user's own JSON file since it last did.
// What confined agents have stored in the copy, such as an answer to a trust dialog, stays.
func follow(own, copyAt string) error {
	now, err := os.ReadFile(own)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !json.Valid(now) {
		return nil // the CLI starts afresh, or from the last good one
	} else if err != nil {
		return err
	}
	lastAt := copyAt + ".followed"
	last, err := os.ReadFile(lastAt)
	if err != nil {
		last = now // a file that is there already is the user's too, and only gains what it lacks
	} else if bytes.Equal(last, now) && exists(copyAt) {
		return nil
	}
	defer lockBeside(copyAt)()
	stored, _ := os.ReadFile(copyAt) // one that is missing or torn is made again
	if err := renameio.WriteFile(copyAt, carry(last, now, stored), 0o600, renameio.WithTempDir(filepath.Dir(copyAt))); err != nil {
		return err
	}
	return os.WriteFile(lastAt, now, 0o600)
}

// carry makes in stored the changes from last to now, key by key. An absent value is nil.
func carry(last, now, stored json.RawMessage) json.RawMessage {
	var was, is, into map[string]json.RawMessage
	if json.Unmarshal(now, &is) != nil || json.Unmarshal(stored, &into) != nil || is == nil || into == nil {
		return now
	}
	_ = json.Unmarshal(last, &was) // if it was no object, every key is new
	for key := range was {
		if is[key] == nil {
			delete(into, key)
		}
	}
	for key, value := range is {
		if into[key] == nil || !bytes.Equal(was[key], value) {
			into[key] = carry(was[key], value, into[key])
		}
	}
	merged, _ := json.Marshal(into) // each part has been read as JSON
	return merged
}

// lockBeside takes a file's lock as programs in Node do, by making a folder. One that is not let go is passed over.
func lockBeside(file string) (unlock func()) {
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if os.Mkdir(file+".lock", 0o700) == nil {
			return func() { _ = os.Remove(file + ".lock") }
		}
	}
	return func() {}
}
