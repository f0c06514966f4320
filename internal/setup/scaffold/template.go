package scaffold

import (
	"embed"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"muster/fault"
)

// Blank is the template for a project whose first task chooses its language.
const Blank = "blank"

// Each template is an archive. Its comment is a description, then "key: value" lines of settings.
//
//go:embed templates/*.txtar
var archives embed.FS

// Template is a new project's first files.
type Template struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Settings
	files []txtar.File
}

// Templates lists the templates, filled in for a project's folder name.
func Templates(folder string) (list []Template) {
	name := strings.Trim(regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(folder), "-"), "-")
	// The name must serve as a Go module, an npm package and a Python module that hides no other.
	if !regexp.MustCompile(`^[a-z]`).MatchString(name) || regexp.MustCompile(`^(main|go|all|std|cmd|tool|work|tests?|site|code|json|html|os|sys)$`).MatchString(name) {
		name = strings.TrimSuffix("app-"+name, "-")
	}
	fill := strings.NewReplacer("PROJECT", name, "PACKAGE", strings.ReplaceAll(name, "-", "_"))
	entries, _ := archives.ReadDir("templates")
	for _, entry := range entries {
		text, _ := archives.ReadFile("templates/" + entry.Name())
		archive := txtar.Parse([]byte(fill.Replace(string(text))))
		lines := strings.Split(string(archive.Comment), "\n")
		t := Template{Name: strings.TrimSuffix(entry.Name(), ".txtar"), Description: lines[0], files: archive.Files}
		for _, line := range lines[1:] {
			switch key, value, _ := strings.Cut(line, ": "); key {
			case "check":
				t.Check = value
			case "setup":
				t.Setup = value
			case "allow":
				t.Allow = strings.Split(value, ", ")
			}
		}
		list = append(list, t)
	}
	return list
}

func findTemplate(name, folder string) (Template, error) {
	var names []string
	for _, t := range Templates(folder) {
		if t.Name == name {
			return t, nil
		}
		names = append(names, t.Name)
	}
	return Template{}, fault.New(fault.Usage, "there is no template %q", name).WithHint("use one of %s", strings.Join(names, ", "))
}
