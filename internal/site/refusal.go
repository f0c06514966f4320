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
var patterns = sync.OnceValue(func() (p struct{ denied, privileged, ref, push, path, making *regexp.Regexp }) {
	p.denied = regexp.MustCompile(`(?i:permission denied|operation not permitted)|\b(EACCES|EPERM|AccessDeniedException)\b`)
	p.privileged = regexp.MustCompile(`(?i)"no new privileges" flag|sudo: .*(effective uid is not 0|operation not permitted)|` +
		`^(u?mount|bwrap|unshare|fusermount3?|newuidmap|sandbox-exec)\b.*(permission denied|not permitted|must be superuser|read-only)`)
	// A CLI's screen may put a mark before a line. git gives no cause when it cannot make the folder for a name such as fix/crash.
	p.ref = regexp.MustCompile(`^\W*muster: an agent may (change only its own branch|not make or rename branches)|` +
		`^\W*(fatal|error): .*(cannot lock ref|could not delete reference).*(unable to create directory for|Permission denied|Operation not permitted)`)
	p.push = regexp.MustCompile(`^\W*muster: an agent does not (push|publish)|^\W*(git|fatal): .*muster-refuses-to-push`)
	p.path = regexp.MustCompile("['\"`‘“]((?:/|\\.\\./)[^'\"`’”]+)['\"`’”]|(?:^|[\\s=(])((?:/|\\.\\./)[^\\s:,;)'\"]+)(:\\d)?")
	p.making = regexp.MustCompile(`(?i)mkdir|creat|touch|errno`)
	return p
})

// Explain reads a program's output for what muster refused it, and says for each thing which
// setting allows it. dir is where the program ran.
func (r Rules) Explain(output, dir string) (refusals []string) {
	if r.Mode != Confined {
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

// foresee says which files of a patch muster will refuse. When codex's patch
// fails, it gives no cause and runs no hook, so this cannot wait for the output.
func (r Rules) foresee(input, dir string) []string {
	if !strings.HasPrefix(input, "*** Begin Patch") {
		return nil
	}
	var denials strings.Builder
	for line := range strings.Lines(input) {
		if _, path, ok := strings.Cut(strings.TrimSpace(line), ": "); ok && strings.HasPrefix(line, "*** ") {
			denials.WriteString("`" + path + "`: permission denied\n")
		}
	}
	return r.Explain(denials.String(), dir)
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
	case r.Git != nil && p.ref.MatchString(line):
		return refusedRef(off)
	case !r.Command && p.push.MatchString(line):
		return "muster refused to let an agent push or publish; only the setting " + off + " allows that"
	case !p.denied.MatchString(line):
		return ""
	case !r.Command && strings.Contains(line, "(publickey") && slices.Contains(r.Unset, "SSH_AUTH_SOCK"):
		return "muster withholds SSH keys; the setting `readable = [\"~/.ssh\"]` gives them back"
	}
	// The last path, as a line often starts with the program's own.
	found := p.path.FindAllStringSubmatch(line, -1)
	for _, match := range slices.Backward(found) {
		path := match[1] + strings.TrimRight(match[2], ".")
		switch inSource := match[3] != ""; {
		case inSource, strings.HasPrefix(line, path+":") && isProgram(path):
			continue
		case filepath.Dir(path) == "/" && missing(path) && !p.making.MatchString(line): // more likely part of a web address
			continue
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
	refused, dir := "muster refused a write to "+path, filepath.Dir(path)
	holds := slices.IndexFunc(r.Policy.ReadOnly, func(kept string) bool { return confine.Within(kept, dir) })
	switch {
	case confine.WithinAny(path, r.Policy.Hidden):
		return "muster withholds " + path + ", as it is a means to publish; the setting `readable` gives it back"
	case r.Git != nil && confine.Within(path, r.Git.GitDir) && strings.Contains(path, "/refs/"):
		return refusedRef(off)
	case tooNew(path):
		return "muster's confinement keeps " + path + " from being read, as it was made after the agent started; `muster cancel` and `muster retry` start it again"
	case missing(dir) || r.Policy.AllowsWrite(path) || !ownerMayWrite(path):
		return ""
	case r.Git != nil && confine.WithinAny(path, r.Closed) && confine.Within(path, confine.Real(r.Git.Installed.Checkout)) && !confine.Within(path, r.Git.CommonDir):
		// The usual cause is a path from the user's own words, and the cure is not a setting.
		return refused + ", in the user's checkout: the place to work is " + r.Git.Worktree + "; only " + off + " allows that write"
	case confine.WithinAny(path, r.Closed) || slices.Contains(r.Policy.ReadOnly, dir):
		return refused + ", in a folder that the setting `writable` cannot open; only " + off + " allows that"
	case holds >= 0 && missing(path):
		return refused + ": its folder holds " + r.Policy.ReadOnly[holds] + ", which stays read-only. Use $TMPDIR or a folder in `writable`, or set " + off
	}
	return refused + "; the setting `writable` allows a folder, and " + off + " allows all"
}

func refusedRef(off string) string {
	return "muster refused a change to a branch, tag or other ref that is not the task's; only the setting " + off + " allows that"
}

// tooNew reports whether Landlock keeps this process from reading a file. It has no say in access(2).
func tooNew(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err == nil {
		_ = file.Close()
	}
	return err != nil && unix.Access(path, unix.R_OK) == nil
}

// ownerMayWrite reports whether the system would allow the write, were it not for muster.
func ownerMayWrite(path string) bool {
	if missing(path) {
		path = filepath.Dir(path)
	}
	return confine.Mechanism != "Landlock" || unix.Access(path, unix.W_OK) == nil
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
