package site

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"muster/confine"
)

// maxRefusals bounds what is said about one output.
const maxRefusals = 3

// The kernel says only "permission denied", so a refusal is known by the path that a program prints beside that.
var patterns = sync.OnceValue(func() (p struct{ denied, privileged, path *regexp.Regexp }) {
	p.denied = regexp.MustCompile(`(?i)permission denied|permissionerror|eacces|operation not permitted|eperm|access ?denied`)
	p.privileged = regexp.MustCompile(`(?i)"no new privileges" flag|sudo: .*(effective uid is not 0|operation not permitted)|` +
		`^(u?mount|bwrap|unshare|fusermount3?|newuidmap|sandbox-exec)\b.*(permission denied|not permitted|must be superuser|read-only)`)
	p.path = regexp.MustCompile("['\"`‘“]((?:/|\\.\\./)[^'\"`’”]+)['\"`’”]|(?:^|[\\s=(])((?:/|\\.\\./)[^\\s:,;)'\"]+)")
	return p
})

// Explain reads a program's output for what muster refused it, and says for each thing which
// setting allows it. dir is where the program ran.
func (r Rules) Explain(output, dir string) (refusals []string) {
	if r.Mode != Enforced {
		return nil
	}
	for line := range strings.Lines(output) {
		if len(refusals) == maxRefusals {
			break
		}
		if why := r.explainLine(strings.TrimSpace(line), dir); why != "" && !slices.Contains(refusals, why) {
			refusals = append(refusals, why)
		}
	}
	return refusals
}

func (r Rules) explainLine(line, dir string) string {
	off := "`confine.agents = false`"
	if r.Command {
		off = "`confine.commands = false`"
	}
	p := patterns()
	switch {
	case p.privileged.MatchString(line):
		return "muster's confinement stops sudo and whatever mounts; the setting " + off + " turns it off"
	case !p.denied.MatchString(line):
		return ""
	case !r.Command && strings.Contains(line, "(publickey") && slices.Contains(r.Unset, "SSH_AUTH_SOCK"):
		return "muster withholds SSH keys; the setting `readable = [\"~/.ssh\"]` gives them back"
	}
	// The last path, as a line often starts with the program's own.
	found := p.path.FindAllStringSubmatch(line, -1)
	for _, match := range slices.Backward(found) {
		path := match[1] + strings.TrimRight(match[2], ".")
		if strings.HasPrefix(line, path+":") && isProgram(path) {
			break
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if why := r.explainPath(confine.Real(path), off); why != "" {
			return why
		}
	}
	return ""
}

func (r Rules) explainPath(path, off string) string {
	switch {
	case confine.WithinAny(path, r.Policy.Hidden):
		return "muster withholds " + path + ", as it is a means to publish; the setting `readable` gives it back"
	case r.Git != nil && confine.Within(path, r.Git.GitDir) && strings.Contains(path, "/refs/"):
		return "muster refused a change to a ref that is not the task's; only the setting " + off + " allows that"
	case r.Policy.AllowsWrite(path) || !ownerMayWrite(path):
		return ""
	case confine.WithinAny(path, r.Owned) || slices.Contains(r.Policy.ReadOnly, filepath.Dir(path)):
		return "muster refused a write to " + path + ", in a folder that the setting `writable` cannot open; only " + off + " allows that"
	}
	return "muster refused a write to " + path + "; the setting `writable` allows a folder, and " + off + " allows all"
}

// ownerMayWrite reports whether the system would allow the write, were it not for muster. Landlock has no say in access(2).
func ownerMayWrite(path string) bool {
	for above := 0; missing(path); above++ {
		if path = filepath.Dir(path); path == "/" && above > 0 {
			return false // more likely part of a web address
		}
	}
	return confine.Mechanism != "Landlock" || unix.Access(path, unix.W_OK) == nil
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
