package devenv

import (
	"os"
	"path/filepath"

	"muster/confine"
)

var onDisk = disk{resolve: confine.Real, shape: shapeOf}

func shapeOf(path string) shape {
	switch info, err := os.Stat(path); {
	case err != nil:
		return absent
	case info.IsDir():
		return folder
	case info.Mode().IsRegular() && info.Mode()&0o111 != 0:
		return program
	}
	return data
}

// links maps the symbolic links in a folder to the canonical paths that they lead to. It
// follows only the first of a chain of links to files, as /usr/bin alone has hundreds.
func links(dir string) map[string]string {
	entries, _ := os.ReadDir(dir) // a search path may name anything
	found, parents := map[string]string{}, map[string]string{}
	dir = confine.Real(dir)
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink == 0 {
			continue
		}
		target, err := os.Readlink(filepath.Join(dir, entry.Name()))
		if err != nil {
			continue
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		parent := filepath.Dir(target)
		if parents[parent] == "" {
			parents[parent] = confine.Real(parent)
		}
		found[entry.Name()] = filepath.Join(parents[parent], filepath.Base(target))
	}
	return found
}

// packageLinks is links for a node_modules folder, scoped packages included.
func packageLinks(dir string) map[string]string {
	found := links(dir)
	entries, _ := os.ReadDir(dir) // as above
	for _, scope := range entries {
		if scope.Name()[0] == '@' {
			for name, target := range links(filepath.Join(dir, scope.Name())) {
				found[scope.Name()+"/"+name] = target
			}
		}
	}
	for name, target := range found {
		found[name] = confine.Real(target) // `npm link` goes by way of the global folder
	}
	return found
}
