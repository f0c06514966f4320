package config

import "sync"

// LastGood lets work that is under way go on through a bad edit of one project's settings. Its zero value is ready.
type LastGood struct {
	mu sync.Mutex
	// byUserFile has an entry for each, since clients of one server may have different homes.
	byUserFile map[string]loaded
}

type loaded struct {
	settings Settings
	trusted  bool
}

// Load is the package's Load, and remembers settings that had no error.
func (l *LastGood) Load(from Sources) (Settings, error) {
	settings, err := Load(from)
	if err != nil {
		return settings, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byUserFile == nil {
		l.byUserFile = map[string]loaded{}
	}
	l.byUserFile[from.User] = loaded{settings, from.Trusted}
	return settings, nil
}

// Get returns the last settings that loaded, unless they had a trust that has since been taken back.
func (l *LastGood) Get(from Sources) (_ Settings, found bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	last, found := l.byUserFile[from.User]
	if last.trusted && !from.Trusted {
		return Settings{}, false
	}
	return last.settings, found
}
