// Package scaffold sets a folder up for muster: a repository, a template's files
// and a settings file. It never overwrites a file, and commits only those that it wrote.
package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"muster/fault"
	"muster/internal/board/task"
	"muster/internal/config"
	"muster/worktree"
)

// Plan is what Apply would do. Its Settings may be changed first.
type Plan struct {
	Root string
	// Template is the zero Template for a project that is adopted as it is.
	Template Template
	Settings Settings
	// Configured is set if the project has a settings file already.
	Configured bool

	repository bool
	// empty is set if the project has no code, so that its first commit can be init's.
	empty bool
}

// Wish is what a person has asked of init.
type Wish struct {
	Template string
	Adopt    bool
	// Briefed is set if they have said what to build.
	Briefed bool
	// Virtualenv is the active one, which decides what setup is suggested.
	Virtualenv string
}

// Result names the files, relative to the root, that Apply wrote and those that were there before.
type Result struct {
	Created []string `json:"created"`
	Kept    []string `json:"kept"`
	// Commit is set if the files were committed, as a new project's are.
	Commit string `json:"commit,omitempty"`
	// Unborn is set if the repository still has no commit to start from.
	Unborn bool `json:"unborn,omitempty"`
}

// Survey plans for the project that holds dir, and changes nothing. One that
// already has code is adopted, whatever the wish.
func Survey(ctx context.Context, dir, home string, wish Wish) (Plan, error) {
	p, template := Plan{Root: dir}, wish.Template
	if _, err := worktree.Locate(dir); err == nil {
		repo, err := worktree.Open(ctx, dir)
		if err != nil {
			return p, err
		}
		p.Root, p.repository = repo.Root, true
	} else if dir == home || dir == filepath.Dir(dir) {
		return p, fault.New(fault.Usage, "%s is no place for a repository", dir).WithHint("make a folder for the project, and run this there")
	}
	_, err := os.Lstat(filepath.Join(p.Root, config.ProjectFile))
	p.Configured = err == nil
	chosen, err := findTemplate(cmp.Or(template, Blank), filepath.Base(p.Root))
	if err != nil {
		return p, err
	}
	code, err := firstCode(p.Root, chosen)
	if code != "" && template != "" && template != Blank {
		return p, fault.New(fault.Usage, "a template is for a new project, and %s already has %s", p.Root, code).WithHint("use --adopt, or an empty folder")
	}
	own, _ := config.Load(config.Sources{Root: p.Root, Trusted: true}) // a bad file is reported once it is used
	// The blank check fails until a first task writes it, and that takes a brief.
	plain := template == "" && (!wish.Briefed || own.Check != "" && own.Check != chosen.Check)
	if p.empty = code == "" && !wish.Adopt; !p.empty || plain {
		suggested := worktree.Suggest(p.Root, wish.Virtualenv)
		p.Settings = Settings{Check: suggested.Check, Setup: suggested.Setup}
	} else {
		p.Template, p.Settings = chosen, chosen.Settings
	}
	return p, err
}

// firstCode names something in root other than hidden files, notes and the template's own untouched files.
func firstCode(root string, template Template) (found string, _ error) {
	note := regexp.MustCompile(`(?i)^(readme|licen[cs]e|copying)|\.(md|txt)$`)
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch hidden := path != "." && strings.HasPrefix(filepath.Base(path), "."); {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden, entry.IsDir(), note.MatchString(entry.Name()), template.wrote(root, path):
			return nil
		}
		found = path
		return fs.SkipAll
	})
	return found, err
}

// wrote reports whether a file is just as the template has it, as after an init that was cut short.
func (t Template) wrote(root, path string) bool {
	return slices.ContainsFunc(t.files, func(f txtar.File) bool { return f.Name == path && holds(root, f) })
}

func holds(root string, f txtar.File) bool {
	data, err := os.ReadFile(filepath.Join(root, f.Name))
	return err == nil && string(data) == string(f.Data)
}

// Apply carries the plan out. It can be repeated.
func (p Plan) Apply(ctx context.Context) (Result, error) {
	result := Result{Created: []string{}, Kept: []string{}}
	if !p.repository {
		if err := worktree.Init(ctx, p.Root); err != nil {
			return result, err
		}
	}
	repo, err := worktree.Open(ctx, p.Root)
	if err != nil {
		return result, err
	}
	head, err := repo.Tip(ctx, "HEAD")
	commit := p.Template.Name != "" || p.empty && head == ""
	if err == nil && commit {
		err = repo.CheckIdentity(ctx)
	}
	if err != nil {
		return result, err
	}
	var ours []string
	for _, f := range append(slices.Clone(p.Template.files), txtar.File{Name: config.ProjectFile, Data: p.Settings.file()}) {
		switch err := create(p.Root, f); {
		case err == nil:
			result.Created = append(result.Created, f.Name)
		case errors.Is(err, fs.ErrExist):
			result.Kept = append(result.Kept, f.Name)
		default:
			return result, err
		}
		if holds(p.Root, f) {
			ours = append(ours, f.Name)
		}
	}
	if commit {
		result.Commit, err = repo.CommitPaths(ctx, "Start the project", ours)
	}
	result.Unborn = head == "" && result.Commit == ""
	return result, err
}

func create(dir string, f txtar.File) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(f.Name), 0o777); err != nil {
		return fmt.Errorf("cannot make a folder for %s: %s", f.Name, err.Error())
	}
	mode := os.FileMode(0o666)
	if strings.HasPrefix(string(f.Data), "#!") {
		mode = 0o777
	}
	file, err := root.OpenFile(f.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(f.Data)
	return errors.Join(err, file.Close())
}

// FirstTask sets up a new project's check, or is nil for an adopted one. The check
// is already a setting, so the task never has to touch the settings and can land by itself.
func (p Plan) FirstTask() *task.Task {
	if p.Template.Name == "" {
		return nil
	}
	check := "`" + cmp.Or(p.Settings.Check, p.Template.Check) + "`"
	start := "The repository holds a skeleton (" + p.Template.Description + "). Make it this project's own, and keep its language and test runner."
	if p.Template.Name == Blank {
		start = "Choose the language and tools that suit the brief and are installed here, with as few dependencies as will do. " +
			"Then rewrite `check.sh`, which now only fails, so that from a fresh checkout it installs what the project needs, builds it and runs every test. " +
			"It may be the only way that you and later engineers are allowed to run those tools, so do through it whatever needs them."
	}
	return &task.Task{
		Title: "Set up the project and its check", Priority: 2,
		Description: "This is the project's first task, and every other waits for it. " + start + "\n\n" +
			"Build only the thinnest real slice of the brief: enough to fix the layout, the entry point and the way that tests are written.",
		Criteria: []string{
			check + " runs at least one real test of that slice, picks up new tests by itself, and exits non-zero when one fails",
			"After " + check + ", `git status` is clean, because .gitignore covers what it makes",
			"README.md says what the project is, and how to run and test it",
		},
	}
}
