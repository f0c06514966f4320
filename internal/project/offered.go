package project

import (
	"os"
	"path/filepath"
)

// Offered reports whether the user has been asked about a setting for this repository.
func (p Project) Offered(key string) bool {
	_, err := os.Stat(p.offerMark(key))
	return err == nil
}

// SetOffered records that they have, whatever they answered.
func (p Project) SetOffered(key string) error {
	if err := os.MkdirAll(p.State, 0o700); err != nil {
		return err
	}
	return os.WriteFile(p.offerMark(key), nil, 0o600)
}

func (p Project) offerMark(key string) string { return filepath.Join(p.State, "offered-"+key) }
