// Package skills holds the SKILL.md files that teach an agent to drive muster,
// or to be driven by it, and installs them. An installed copy that somebody has
// edited is never replaced unasked.
package skills

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"muster/fault"
	"muster/markdown"
)

// Codes of this package's errors.
const (
	NotFound fault.Code = "skill_not_found"
	Edited   fault.Code = "skill_edited"
)

//go:embed */SKILL.md
var files embed.FS

// Skill is one SKILL.md.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Text is the whole file.
	Text string `json:"-" yaml:"-"`
}

// Named returns the skills with those names, or with none, all. "muster-" may be left off a name.
func Named(names ...string) (chosen []Skill, _ error) {
	dirs, err := files.ReadDir(".")
	if err != nil {
		return nil, err
	}
	var all []string
	for _, dir := range dirs {
		all = append(all, dir.Name())
	}
	if len(names) == 0 {
		names = all
	}
	for _, name := range names {
		text, err := files.ReadFile("muster-" + strings.TrimPrefix(name, "muster-") + "/SKILL.md")
		if err != nil {
			return nil, fault.New(NotFound, "there is no skill %q", name).WithHint("use one of: %s", strings.Join(all, ", "))
		}
		skill := Skill{Text: string(text)}
		front, _, err := markdown.Split(skill.Text)
		if err == nil {
			err = front.Decode(&skill)
		}
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, skill)
	}
	return chosen, nil
}

// File is an installed copy.
type File struct {
	Path string `json:"path"`
	// Written is false if it was up to date.
	Written bool `json:"written"`

	text string
}

// Install puts each skill in each folder. Unless forced, it writes nothing if a copy has been edited.
func Install(chosen []Skill, dirs []string, force bool) (installed []File, _ error) {
	for _, dir := range dirs {
		for _, skill := range chosen {
			file := File{Path: filepath.Join(dir, skill.Name, "SKILL.md"), text: sealed(skill.Text)}
			found, err := os.ReadFile(file.Path)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			was := strings.ReplaceAll(string(found), "\r\n", "\n") // git may have converted it
			if body, _, _ := strings.Cut(was, sealStart); was != "" && was != sealed(body) && !force {
				return nil, fault.New(Edited, "%s is not as muster wrote it", file.Path).WithHint("nothing was changed; pass --force to replace it, or name only the other skills")
			}
			file.Written = was != file.text
			installed = append(installed, file)
		}
	}
	for _, file := range installed {
		if !file.Written {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(file.Path), 0o777), renameio.WriteFile(file.Path, []byte(file.text), 0o644)); err != nil {
			return nil, err
		}
	}
	return installed, nil
}

const sealStart = "\n<!-- installed by muster, v1 "

// sealed adds a checksum, which tells an older release's copy from an edited one.
func sealed(text string) string {
	return fmt.Sprintf("%s%s%.6x -->\n", text, sealStart, sha256.Sum256([]byte(text)))
}
