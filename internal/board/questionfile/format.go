package questionfile

import (
	"cmp"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"muster/internal/work/question"
	"muster/markdown"
)

const version = 1

type front struct {
	Version           int `yaml:"version"`
	question.Question `yaml:",inline"`
}

// format writes a question's file: front matter, its text as the title, and its details.
func format(q question.Question) (string, error) {
	// The YAML library cannot read back lines that it has written, if the first starts with a tab.
	q.Answer, q.Why = strings.TrimSpace(q.Answer), strings.TrimSpace(q.Why)
	header, err := yaml.Marshal(front{version, q})
	return strings.TrimSpace(fmt.Sprintf("---\n%s---\n# %s\n\n%s", header, q.Text, q.Details)) + "\n", err
}

func parse(text string) (question.Question, error) {
	header, body, err := markdown.Split(text)
	if err != nil {
		return question.Question{}, err
	}
	var f front
	if err := header.Decode(&f); err != nil {
		return question.Question{}, err
	}
	if f.Version > version {
		return question.Question{}, fmt.Errorf("a newer muster wrote it (version %d)", f.Version)
	}
	title, details, _ := strings.Cut(strings.TrimSpace(body), "\n")
	f.Text, f.Details, f.Status = strings.TrimPrefix(title, "# "), strings.TrimSpace(details), cmp.Or(f.Status, question.Open)
	return f.Question, nil
}
