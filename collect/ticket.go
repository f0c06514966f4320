package collect

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"muster/fault"
	"muster/worktree"
)

const ticketName = "ticket.json"

// Ticket tells `muster finish` which turn it reports on, so that an agent has no id to get wrong.
type Ticket struct {
	Run          string `json:"run"`
	Role         string `json:"role"`
	Turn         int    `json:"turn"`
	NeedsVerdict bool   `json:"needs_verdict"`
	// ChangesNothing is set for a role that only judges or advises, which must never be told to commit.
	ChangesNothing bool   `json:"changes_nothing,omitempty"`
	Powers         Powers `json:"powers,omitzero"`
}

type ticketFile struct {
	Version int    `json:"version"`
	Branch  string `json:"branch"`
	Ticket
}

// BriefPath is where a run's briefing is. It is the same for every turn, as an
// agent's environment names it.
func BriefPath(w worktree.Worktree, run string) string {
	return filepath.Join(w.Path, worktree.BriefDir, run+".md")
}

// WriteBrief puts a turn's briefing and ticket in the worktree, where git ignores them,
// and returns the briefing's full path. The ticket replaces any earlier one.
func WriteBrief(w worktree.Worktree, ticket Ticket, text string) (string, error) {
	if err := checkTurn(ticket.Run, ticket.Turn); err != nil {
		return "", err
	}
	data, err := json.Marshal(ticketFile{Version: version, Branch: w.Branch, Ticket: ticket})
	if err != nil {
		return "", err
	}
	path, err := w.WriteBriefFile(filepath.Base(BriefPath(w, ticket.Run)), []byte(text))
	if err != nil {
		return "", err
	}
	_, err = w.WriteBriefFile(ticketName, data)
	return path, err
}

// findTicket looks in dir and above it, past the top of any submodule.
func findTicket(dir string) (worktree.Worktree, Ticket, error) {
	top, err := worktree.Top(dir)
	for ; err == nil; top, err = worktree.Top(filepath.Dir(top)) {
		path := filepath.Join(top, worktree.BriefDir, ticketName)
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			if top == filepath.Dir(top) {
				break
			}
			continue
		}
		var file ticketFile
		if err == nil {
			err = json.Unmarshal(data, &file)
		}
		if err == nil && file.Version != version {
			err = fmt.Errorf("its version is %d, and this muster reads %d", file.Version, version)
		}
		if err != nil {
			return worktree.Worktree{}, Ticket{}, fault.New(NotInARun, "cannot read %s: %w", path, err).
				WithHint("end your turn; muster writes it again when it asks for the result")
		}
		return worktree.Worktree{Path: top, Branch: file.Branch}, file.Ticket, nil
	}
	return worktree.Worktree{}, Ticket{}, fault.New(NotInARun, "%s is not in the worktree of a muster run", dir).
		WithHint("change to the worktree that the briefing names")
}
