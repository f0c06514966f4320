package config

import "sync/atomic"

// LastGood lets work that is under way go on through a bad edit of the settings. Its zero value is ready.
type LastGood struct {
	settings atomic.Pointer[Settings]
}

// Or takes the result of a Load, and returns the latest settings that loaded, if any have.
func (l *LastGood) Or(fresh Settings, err error) (_ Settings, usable bool) {
	if err == nil {
		l.settings.Store(&fresh)
		return fresh, true
	}
	if kept := l.settings.Load(); kept != nil {
		return *kept, true
	}
	return Settings{}, false
}
