package site

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"muster/detect"
	"muster/internal/environ"
)

// Watch is a CLI's own settings and hooks. They lie in the folder where it keeps its login,
// and so cannot be made read-only.
//
// The kernel does not say who changed a file, and the user may do so at any time. So a change is
// the agent's if it came during a tool call that names the file, or that names a script which does.
type Watch struct {
	Dir   string   `json:"dir"`
	Files []string `json:"files"`
	// Names are what a command may call Dir: a part of its path, or a variable.
	Names []string `json:"names"`
}

func watchOf(kind detect.Kind, env environ.Env) Watch {
	state := resolve(env, kind.State...)
	if len(state) == 0 || len(kind.Watched) == 0 {
		return Watch{}
	}
	w := Watch{Dir: state[0], Files: kind.Watched}
	// Such as CLAUDE_CONFIG_DIR and .claude
	w.Names = append(regexp.MustCompile(`[A-Z][A-Z_]+|\.\w+`).FindAllString(kind.State[0], -1), expand(kind.State[0], env))
	return w
}

// names reports whether a tool's input names one of the files.
func (w Watch) names(input, file string) bool {
	return strings.Contains(input, file) && slices.ContainsFunc(w.Names, func(name string) bool { return strings.Contains(input, name) })
}

// withScripts adds to a tool's input the text of the small files that its first words name.
func withScripts(input, dir string) string {
	const maxWords, maxScript = 100, 64 << 10
	words := strings.FieldsFunc(input, func(r rune) bool { return strings.ContainsRune(" \t\n;&|<>()'\"", r) })
	texts := []string{input}
	for _, word := range words[:min(len(words), maxWords)] {
		if word = os.ExpandEnv(word); !filepath.IsAbs(word) {
			word = filepath.Join(dir, word)
		}
		if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() && info.Size() <= maxScript {
			text, _ := os.ReadFile(word) // one that cannot be read cannot be run
			texts = append(texts, string(text))
		}
	}
	return strings.Join(texts, "\n")
}

// fingerprint changes whenever a file, or any beneath a folder, does.
func (w Watch) fingerprint(file string) string {
	sum := sha256.New()
	root, _ := filepath.EvalSymlinks(filepath.Join(w.Dir, file))
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := os.ReadFile(path)
			fmt.Fprintf(sum, "%q %x\n", path, sha256.Sum256(content))
		}
		return nil // what is absent leaves no mark
	})
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}
