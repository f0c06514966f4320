package web

import (
	"bytes"
	"context"
	"encoding/json"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"muster/fault"
	"muster/internal/api"
)

// NoPage means that the path names nothing.
const NoPage fault.Code = "page_not_found"

// callBound is the most that a page or an action may take.
const callBound = 2 * time.Minute

// page is a template and what it shows.
type page struct {
	Template string
	Title    string
	// Section is the path of its entry in the navigation.
	Section string
	View    any
	// Project is empty for those who were refused at the door.
	Project string
}

// part is a piece of a page that can fail, and leave the rest standing.
type part[T any] struct {
	Is  T
	Err *fault.Error
}

func partOf[T any](value T, err error) part[T] {
	if err != nil {
		return part[T]{Err: fault.From(err)}
	}
	return part[T]{Is: value}
}

func parseTemplates() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(formats()).ParseFS(files, "templates/_*.html"))
	names, _ := fs.Glob(files, "templates/[a-z]*.html") // the pattern is well formed
	pages := map[string]*template.Template{}
	for _, name := range names {
		pages[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return pages
}

func (s *site) show(load func(*http.Request) (page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), callBound)
		defer cancel()
		p, err := load(r.WithContext(ctx))
		if err != nil {
			s.refuse(w, r, s.Name, err)
			return
		}
		p.Project = s.Name
		s.render(w, http.StatusOK, p)
	}
}

func noPage(r *http.Request) (page, error) {
	return page{}, fault.New(NoPage, "there is no page %.200q", r.URL.Path).WithHint("choose one from the menu")
}

func (s *site) render(w http.ResponseWriter, status int, p page) {
	var body bytes.Buffer
	if err := s.templates[p.Template].ExecuteTemplate(&body, "layout", p); err != nil {
		http.Error(w, "a bug in muster: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // the reader has left
}

func (s *site) refuse(w http.ResponseWriter, r *http.Request, project string, err error) {
	failure := fault.From(err)
	status := statusOf(failure.Code)
	if isBrowser(r) {
		s.render(w, status, page{Template: "error", Title: http.StatusText(status), View: failure, Project: project})
		return
	}
	writeJSON(w, status, struct {
		Error *fault.Error `json:"error"`
	}{failure})
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the reader has left
}

func statusOf(code fault.Code) int {
	switch {
	case code == BadToken:
		return http.StatusUnauthorized
	case code == BadHost, code == BadOrigin:
		return http.StatusForbidden
	case code == fault.TooLarge:
		return http.StatusRequestEntityTooLarge
	case code == fault.Internal:
		return http.StatusInternalServerError
	case code == fault.Timeout, code == api.Disconnected, code == api.Incompatible:
		return http.StatusServiceUnavailable
	case strings.HasSuffix(string(code), "_not_found"):
		return http.StatusNotFound
	case code == fault.Usage, strings.HasPrefix(string(code), "invalid_"):
		return http.StatusBadRequest
	}
	return http.StatusConflict
}

func badValue(name, value, hint string) error {
	return fault.New(fault.Usage, "%s cannot be %.100q", name, value).WithHint("%s", hint)
}
