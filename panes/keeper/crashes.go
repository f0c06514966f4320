package keeper

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
)

// crashesName is the file, beside the keeper's socket, that tells of a crash loop
// even while no server is there to be asked.
const crashesName = "crashes.json"

const (
	// loopLength is how many crashes in a row make a loop.
	loopLength = 3
	// loopMemory is how long a loop that has ended is still worth telling of.
	loopMemory = 10 * time.Minute
)

// Crashes describes the servers that died soon after starting, one after another.
type Crashes struct {
	Count int `json:"count"`
	// GaveUp is set when the keeper stopped starting servers.
	GaveUp bool `json:"gave_up"`
}

type crashNote struct {
	Version int `json:"version"`
	Crashes
	At time.Time `json:"at"`
}

// CrashLoop returns the crash loop of the servers that use dir, if there is one or lately was.
func CrashLoop(dir string) (_ Crashes, found bool) {
	var note crashNote
	data, _ := os.ReadFile(filepath.Join(dir, crashesName))
	found = json.Unmarshal(data, &note) == nil && note.Version == version && (note.GaveUp || time.Since(note.At) < loopMemory)
	return note.Crashes, found
}

func noteCrashes(dir string, crashes Crashes) {
	if crashes.Count < loopLength {
		return
	}
	data, _ := json.Marshal(crashNote{version, crashes, time.Now()}) // plain data always encodes
	if err := renameio.WriteFile(filepath.Join(dir, crashesName), data, 0o600, renameio.WithTempDir(dir)); err != nil {
		log.Printf("keeper: %v", err)
	}
}

func forgetCrashes(dir string) { _ = os.Remove(filepath.Join(dir, crashesName)) } // mostly there is none
