package web

import (
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"muster/fault"
)

// maxBody is the size limit of a form as it is sent.
const maxBody = 1 << 20

// form is a request for an action.
type form struct {
	ctx context.Context
	// id is what the path names.
	id     string
	values url.Values
}

// outcome tells a person what an action did, and where to look if not on the same page.
type outcome struct {
	Message  string `json:"message"`
	Location string `json:"location,omitempty"`
}

func told(format string, args ...any) outcome { return outcome{Message: fmt.Sprintf(format, args...)} }

func (s *site) perform(act func(form) (outcome, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// A closed tab must not cut an action off halfway.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), callBound)
		defer cancel()
		var done outcome
		err := parseForm(w, r)
		if err == nil {
			done, err = act(form{ctx, r.PathValue("id"), r.PostForm})
		}
		switch {
		case err != nil:
			s.refuse(w, r, s.Name, err)
		case !isBrowser(r):
			writeJSON(w, http.StatusOK, struct {
				Result outcome `json:"result"`
			}{done})
		case done.Location != "":
			http.Redirect(w, r, done.Location, http.StatusSeeOther)
		default:
			http.Redirect(w, r, cameFrom(r), http.StatusSeeOther)
		}
	}
}

func cameFrom(r *http.Request) string {
	if from, err := url.Parse(r.Referer()); err == nil && from.Host == r.Host {
		return from.String()
	}
	return "/"
}

func parseForm(w http.ResponseWriter, r *http.Request) error {
	const encoding = "application/x-www-form-urlencoded"
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != encoding && r.ContentLength != 0 {
		return badValue("Content-Type", kind, "send "+encoding)
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	err := r.ParseForm()
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return fault.New(fault.TooLarge, "the form is over the limit of %d MiB", maxBody>>20).WithHint("put long text in a file in the repository, and name the file")
	}
	if err != nil {
		return fault.New(fault.Usage, "malformed form: %w", err).WithHint("send %s", encoding)
	}
	for name, values := range r.PostForm {
		if !utf8.ValidString(values[0]) {
			return badValue(name, values[0], "send UTF-8")
		}
	}
	return nil
}

// text is a field, less the CR that browsers put before each newline.
func (f form) text(name string) string {
	return strings.TrimSpace(strings.ReplaceAll(f.values.Get(name), "\r\n", "\n"))
}

// given is nil for a field that was not sent, which an edit leaves as it is.
func given[T any](f form, name string, parse func(string) T) *T {
	if !f.values.Has(name) {
		return nil
	}
	return new(parse(f.text(name)))
}

func asIs(text string) string { return text }

func linesOf(text string) []string {
	lines := []string{}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func number(name, text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, badValue(name, text, "give a whole number")
	}
	return n, nil
}

// count reads a number from a page's address.
func count(r *http.Request, name string, fallback, most int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	if n, err := strconv.Atoi(text); err == nil && n >= 1 && n <= most {
		return n, nil
	}
	return 0, badValue(name, text, fmt.Sprintf("give a number from 1 to %d", most))
}
