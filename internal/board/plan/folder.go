package plan

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// readFolder reads the cards in a folder and in those directly inside it. Given
// a project's folder, it reads backlog/.
func (d *draft) readFolder(dir string) error {
	if info, err := os.Stat(filepath.Join(dir, "backlog")); err == nil && info.IsDir() && !hasColumns(dir) {
		dir = filepath.Join(dir, "backlog")
	}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, file fs.DirEntry, err error) error {
		switch base := strings.ToLower(filepath.Base(name)); {
		case err != nil:
			return unreadable(err)
		case name == ".":
		case file.IsDir() && (strings.Contains(name, "/") || base[0] == '.' || slices.Contains(otherFolders, base)):
			return fs.SkipDir
		case !file.Type().IsRegular() || base[0] == '.' || strings.HasPrefix(base, "readme."):
		case len(d.entries) > MaxTasks:
			return fs.SkipAll
		default:
			return d.readCardFile(filepath.Join(dir, name))
		}
		return nil
	})
	slices.SortStableFunc(d.entries, func(a, b *entry) int { return compareNatural(a.key, b.key) })
	for i := 1; i < len(d.entries); i++ {
		if a, b := d.entries[i-1], d.entries[i]; a.key == b.key {
			d.warnf("%s and %s have the same id; both are imported", a.where, b.where)
		}
	}
	return err
}

// otherFolders are kept beside the cards by Backlog.md and kanbango, and hold no tasks to do.
var otherFolders = []string{"archive", "decisions", "docs", "epics", "milestones", "node_modules"}

// hasColumns tells a board whose first column is "backlog" from a project that keeps its board there.
func hasColumns(dir string) bool {
	children, _ := os.ReadDir(dir) // The walk reports a folder that cannot be read.
	return slices.ContainsFunc(children, func(child fs.DirEntry) bool {
		return child.IsDir() && child.Name() != "backlog" && isStatusSection(child.Name())
	})
}

var digitsOrNot = pattern(`\d+|\D+`)

func compareNatural(a, b string) int {
	return slices.CompareFunc(digitsOrNot().FindAllString(a, -1), digitsOrNot().FindAllString(b, -1), func(a, b string) int {
		return cmp.Or(cmp.Compare(atoi(a), atoi(b)), strings.Compare(a, b))
	})
}

func (d *draft) readCardFile(path string) error {
	read := d.readMarkdownCard
	switch strings.ToLower(filepath.Ext(path)) {
	case ".md", ".markdown":
	case ".json":
		read = d.readJSON
	default:
		return nil
	}
	content, err := d.load(path)
	if err != nil {
		return err
	}
	return read(path, content)
}
