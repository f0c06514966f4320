package site

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/worktree"
)

// Hooks run inside an agent's confinement, and with or without a server. They leave word in
// these files of their task's folder, a line for each thing.
const (
	refusedNotes = "refused" // what muster refused
	toldNotes    = "told"    // what need not be said again
	changedNotes = "changed" // what an agent changed that is the user's
	refNotes     = "refs"    // the user's refs that its git was about to change
)

// maxNotes bounds how many things are said of one task at one time.
const maxNotes = 5

func (s *Site) notes(task string) string { return s.folder("task." + task) }

func (r Rules) note(name string, lines ...string) error {
	return appendLines(filepath.Join(r.Notes, name), lines)
}

func appendLines(path string, lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(strings.Join(lines, "\n") + "\n")
	return errors.Join(err, file.Close())
}

// readLines returns each line once, in order. A file that is not there has none.
func readLines(path string) (lines []string) {
	text, _ := os.ReadFile(path)
	seen := map[string]bool{"": true}
	for line := range strings.SplitSeq(string(text), "\n") {
		if !seen[line] {
			seen[line], lines = true, append(lines, line)
		}
	}
	return lines
}

// NoteScreen looks for refusals on the screen of an agent whose kind has no hooks for its tools.
func (s *Site) NoteScreen(agent, dir, screen string) {
	if r, err := loadRules(s.agentFolder(agent)); err == nil && r.Notes != "" {
		_ = r.note(refusedNotes, r.Explain(screen, dir)...) // the screen still shows them
	}
}

// CompareRefs is the backstop for a git that went past the guards, or a program that wrote a ref itself.
func (s *Site) CompareRefs(ctx context.Context, agent, task, start string) error {
	r, _ := loadRules(s.agentFolder(agent)) // an agent with none is not watched
	if r.Git == nil {
		return nil
	}
	var found []string
	// The kernel keeps such a git from dropping the stash, but not from applying it first.
	files, err := s.repo.FromStash(ctx, start, r.Git.Branch)
	if len(files) > 0 {
		found = append(found, "your stash (the task now has its version of "+worktree.Name(files)+")")
	}
	if err == nil && (r.Mode != Confined || r.Git.Reftable()) {
		var refs []string
		refs, err = s.repo.MovedByPlumbing(ctx, start, r.Git.Branch)
		for _, ref := range refs {
			found = append(found, ref+" (it is now at a commit of the task's)")
		}
	}
	return errors.Join(err, r.note(changedNotes, s.untold(task, found)...))
}

// untold returns those of the lines that it has not been given before.
func (s *Site) untold(task string, lines []string) []string {
	told := filepath.Join(s.notes(task), toldNotes)
	old := readLines(told)
	lines = slices.DeleteFunc(lines, func(line string) bool { return slices.Contains(old, line) })
	_ = appendLines(told, lines) // at worst they are told again
	return lines
}

// NewRefusals returns what muster has refused a task's agents, and not yet returned.
func (s *Site) NewRefusals(task string) []string {
	all := filepath.Join(s.notes(task), refusedNotes)
	fresh := s.untold(task, readLines(all))
	if more := len(fresh) - maxNotes; more > 1 {
		return append(fresh[:maxNotes], fmt.Sprintf("muster refused %d more things, which are in %s until the task ends", more, all))
	}
	return fresh
}

// Trespass says what a task's agents have changed that is the user's, or is empty. It
// says so until [Site.Forgive] is called.
func (s *Site) Trespass(ctx context.Context, task string) (string, error) {
	changed := readLines(filepath.Join(s.notes(task), changedNotes))
	var refs []string
	for _, line := range readLines(filepath.Join(s.notes(task), refNotes)) {
		var was, wanted, ref string
		if _, err := fmt.Sscan(line, &was, &wanted, &ref); err != nil || was == wanted || slices.Contains(refs, ref) || !strings.HasPrefix(ref, "refs/") {
			continue
		}
		// Packing a ref deletes its file, which git's hook cannot tell from deleting the ref.
		deleted := strings.Trim(wanted, "0") == ""
		now, err := s.repo.Tip(ctx, ref)
		if err != nil {
			return "", err
		}
		if !deleted || now == "" || ref == "refs/stash" {
			refs, changed = append(refs, ref), append(changed, fmt.Sprintf("%s (it was at %.12s)", ref, was))
		}
	}
	if len(changed) > maxNotes {
		changed = append(changed[:maxNotes], fmt.Sprintf("and %d more", len(changed)-maxNotes))
	}
	return strings.Join(changed, ", "), nil
}

// Forgive forgets a task's trespass, once a person has been told of it.
func (s *Site) Forgive(task string) (err error) {
	for _, name := range []string{changedNotes, refNotes} {
		if removed := os.Remove(filepath.Join(s.notes(task), name)); !errors.Is(removed, fs.ErrNotExist) {
			err = errors.Join(err, removed)
		}
	}
	return err
}

// Forget removes the notes of a task that is closed.
func (s *Site) Forget(task string) error { return os.RemoveAll(s.notes(task)) }
