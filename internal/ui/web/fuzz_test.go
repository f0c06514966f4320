package web

import (
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"muster/internal/base/patch"
)

// FuzzRequest reads a request's host, origin, cookie and address, and some text as a form, a message and a line of a diff.
func FuzzRequest(f *testing.F) {
	f.Add("127.0.0.1:7000", "http://127.0.0.1:7000", "muster_7000=secret", "/board?q=x", "title=a%0D%0Ab&steps=%5Bx%5D+one")
	f.Add("[::1]:7000", "null", "a=b; muster_7000=old", "//other.example/?token=secret", "`a` <b>\u202e\xff")
	f.Add("Box.example", "", "", "/%5Cother.example?token=secre%74", "[x] one\r\n\r\n two, t2")
	f.Fuzz(func(t *testing.T, host, origin, cookie, target, text string) {
		if address, err := url.ParseRequestURI(target); err == nil {
			checkDoor(t, &http.Request{Method: http.MethodGet, Host: host, URL: address, Header: http.Header{"Origin": {origin}, "Cookie": {cookie}}})
		}
		checkForm(t, text)
		checkText(t, text)
	})
}

func checkDoor(t *testing.T, r *http.Request) {
	door := testDoor()
	if door.checkSource(r) == nil {
		name := r.Host
		if at := strings.LastIndexByte(name, ':'); at >= 0 && strings.Trim(name[at+1:], "0123456789") == "" {
			name = name[:at]
		}
		if strings.HasPrefix(name, "[") {
			name = strings.TrimSuffix(name[1:], "]")
		}
		ip, _ := netip.ParseAddr(name)
		ours := ip.IsLoopback() || strings.EqualFold(name, "localhost") || strings.EqualFold(name, "box.example")
		if !ours || !slices.Contains([]string{"", "http://" + r.Host, "https://" + r.Host}, r.Header.Get("Origin")) {
			t.Fatalf("let in the host %q from %q", r.Host, r.Header.Get("Origin"))
		}
	}
	hasToken := r.URL.Query().Get("token") == door.token || strings.Contains(r.Header.Get("Cookie"), door.token)
	if door.admit(httptest.NewRecorder(), r) == nil && !hasToken {
		t.Fatal("admitted without the token")
	}
	clean, _ := withoutToken(r)
	if to, err := url.Parse(clean); err != nil || to.Host+to.Scheme != "" || to.Query().Has("token") || strings.Contains(clean, `\`) {
		t.Fatalf("sent on to %q", clean)
	}
}

func checkForm(t *testing.T, text string) {
	read := func(body string) (form, error) {
		r := &http.Request{
			Method: http.MethodPost, URL: &url.URL{}, Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}},
			Body: io.NopCloser(strings.NewReader(body)),
		}
		err := parseForm(httptest.NewRecorder(), r)
		return form{values: r.PostForm}, err
	}
	if f, err := read(text); err == nil && !utf8.ValidString(f.text("title")) {
		t.Fatalf("took the title %q", f.text("title"))
	}
	f, err := read(url.Values{"title": {strings.ReplaceAll(text, "\n", "\r\n")}}.Encode())
	if (err == nil) != utf8.ValidString(text) || err == nil && f.text("title") != strings.TrimSpace(text) {
		t.Fatalf("the title is %q: %v", f.text("title"), err)
	}
	if steps := stepsOf(text); !slices.Equal(stepsOf(textOf(steps)), steps) {
		t.Fatalf("%+v come back from the form as %+v", steps, stepsOf(textOf(steps)))
	}
}

func checkText(t *testing.T, text string) {
	var parts []string
	for _, p := range phrases(text) {
		parts = append(parts, p.Text)
	}
	if strings.Join(parts, "`") != text {
		t.Fatalf("the phrases are %q", parts)
	}
	markup := string(block([]patch.Line{{Kind: patch.Added, Number: 1, Text: text}}))
	inside := strings.TrimSuffix(strings.TrimPrefix(markup, `<p class="add" data-n="1">`), "</p>")
	if strings.ContainsAny(inside, "<>\u202e") || html.UnescapeString(inside) != clip(text) || !utf8.ValidString(inside) {
		t.Fatalf("the line is %q", markup)
	}
}
