package demo

import (
	"embed"
	"io/fs"
)

//go:embed tour
var tour embed.FS

// Tour returns the tasks that join the plan when a person is there to watch.
// The first stops to ask a question, and the last works for a while.
func Tour() (tasks []string, _ error) {
	paths, err := fs.Glob(tour, "tour/*.md")
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		text, err := tour.ReadFile(path)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, string(text))
	}
	return tasks, nil
}
