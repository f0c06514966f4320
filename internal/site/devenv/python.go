package devenv

import (
	"context"
	_ "embed" // the Python files
	"errors"
	"fmt"
	"strings"
)

var (
	//go:embed redirect.py
	redirectModule string
	//go:embed sitecustomize.py
	startupModule string
)

const redirectFile = "_muster_redirect.py"

func pythonManifests() []string { return []string{"pyproject.toml", "setup.py", "setup.cfg"} }

// imports has any Python that is started import the project from the worktree. An editable install
// can be in conda, pipx, the user's own site-packages or a virtualenv that is not active.
func (c *carrier) imports(context.Context) error {
	const dir = ownDir + "/python"
	if len(having(c.landmarks, pythonManifests())) == 0 {
		return nil
	}
	c.prepend("PYTHONPATH", c.abs(dir))
	return errors.Join(c.write(dir+"/"+redirectFile, c.places.redirect(), 0o666), c.write(dir+"/sitecustomize.py", startupModule, 0o666))
}

func (p places) redirect() string {
	var checkouts []string
	for _, checkout := range p.checkouts {
		checkouts = append(checkouts, pythonPath(checkout))
	}
	return strings.Replace(redirectModule, "PLACES", pythonPath(p.tree)+", ["+strings.Join(checkouts, ", ")+"]", 1)
}

// pythonPath is an expression for a path, in ASCII whatever its bytes are. It needs the module os.
func pythonPath(path string) string {
	var literal strings.Builder
	for _, b := range []byte(path) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			fmt.Fprintf(&literal, `\x%02x`, b)
		} else {
			literal.WriteByte(b)
		}
	}
	return `getattr(os, "fsdecode", str)(b"` + literal.String() + `")`
}
