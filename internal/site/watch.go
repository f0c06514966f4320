package site

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"muster/detect"
	"muster/internal/base/environ"
)

// Watch is a CLI's own settings and hooks. They lie in the folder where it keeps its login,
// and so cannot be made read-only.
//
// The kernel does not say who changed a file, and the user may do so at any time. So a change is the agent's
// if it came during a tool call that runs the CLI itself, or that names the folder or a script which does.
type Watch struct {
	Dir string `json:"dir"`
	// Files are files or folders in Dir. FILE#KEY is one value in a JSON file.
	Files []string `json:"files"`
	// Program is the CLI's name.
	Program string `json:"program"`
	// Names are what a command may call Dir: a part of its path, or a variable.
	Names []string `json:"names"`
}

func watchOf(kind detect.Kind, env environ.Env) Watch {
	state := resolve(env, kind.State...)
	if len(state) == 0 || len(kind.Watched) == 0 {
		return Watch{}
	}
	w := Watch{Dir: state[0], Files: kind.Watched, Program: filepath.Base(kind.Command[0])}
	// Such as CLAUDE_CONFIG_DIR and .claude
	w.Names = append(regexp.MustCompile(`[A-Z][A-Z_]+|\.\w+`).FindAllString(kind.State[0], -1), expand(kind.State[0], env))
	return w
}

// concerns reports whether a tool call may be about the watched files.
func (w Watch) concerns(call detect.ToolCall) bool {
	quoted := make([]string, len(w.Names))
	for i, name := range w.Names {
		quoted[i] = regexp.QuoteMeta(name)
	}
	return regexp.MustCompile(`(?m)(^|[;&|(] *)`+regexp.QuoteMeta(w.Program)+` `).MatchString(call.Input) ||
		regexp.MustCompile(`(`+strings.Join(quoted, "|")+`)\b`).MatchString(withScripts(call.Input, call.Dir))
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
	file, key, isValue := strings.Cut(file, "#")
	root, _ := filepath.EvalSymlinks(filepath.Join(w.Dir, file))
	if content, err := os.ReadFile(root); isValue {
		sum.Write(pretty.Ugly([]byte(gjson.GetBytes(content, key).Raw)))
	} else if err == nil {
		fmt.Fprintf(sum, "file %s", content)
	}
	// A folder may be large, so its files are not read.
	_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				fmt.Fprintf(sum, "%q %d %d\n", path, info.Size(), info.ModTime().UnixNano())
			}
		}
		return nil // what is absent leaves no mark
	})
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}
