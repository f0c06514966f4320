package web

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"muster/fault"
	"muster/internal/api"
)

const reached fault.Code = "reached_the_server"

// ask sends a request to a dashboard whose every call fails with the code reached.
func ask(door guard, method, target, body string, headers ...string) (*httptest.ResponseRecorder, fault.Code) {
	client := &api.Client{Dial: func(context.Context) (net.Conn, error) { return nil, fault.New(reached, "a call was made") }}
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	r.Host = "127.0.0.1:7000"
	r.Header.Set("Cookie", "muster_7000=secret")
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if r.Header.Set(name, value); name == "Host" {
			r.Host = value
		}
	}
	w := httptest.NewRecorder()
	newSite(Config{Client: client, Name: "private-name"}).handler(door).ServeHTTP(w, r)
	var answer struct{ Error fault.Error }
	_ = json.Unmarshal(w.Body.Bytes(), &answer) // a page has no code
	return w, answer.Error.Code
}

func testDoor() guard {
	return guard{token: "secret", cookie: "muster_7000", hosts: []string{"localhost", "box.example"}}
}

func TestOnlyAGoodRequestReachesTheServer(t *testing.T) {
	for name, c := range map[string]struct {
		request, body, header string
		status                int
		code                  fault.Code
	}{
		"a page":                 {"GET /board", "", "", 409, reached},
		"an action":              {"POST /tasks", "title=x", "Origin: http://127.0.0.1:7000", 409, reached},
		"a forwarded port":       {"GET /board", "", "Host: localhost:9999", 409, reached},
		"IPv6":                   {"GET /board", "", "Host: [::1]:7000", 409, reached},
		"an allowed name":        {"GET /board", "", "Host: Box.example", 409, reached},
		"a stale cookie beside":  {"GET /board", "", "Cookie: muster_7000=old; muster_7000=secret", 409, reached},
		"no token":               {"GET /board", "", "Cookie: ", 401, BadToken},
		"no token for events":    {"GET /events", "", "Cookie: ", 401, BadToken},
		"no token for an action": {"POST /tasks", "title=x", "Cookie: ", 401, BadToken},
		"an empty token":         {"GET /board?token=", "", "Cookie: muster_7000=", 401, BadToken},
		"part of the token":      {"GET /board", "", "Cookie: muster_7000=secre", 401, BadToken},
		"a wrong token in a URL": {"GET /board?token=guess", "", "", 401, BadToken},
		"an unknown name":        {"GET /board", "", "Host: other.example:7000", 403, BadHost},
		"a lookalike name":       {"GET /board", "", "Host: 127.0.0.1.other.example", 403, BadHost},
		"an outside address":     {"GET /board", "", "Host: 192.0.2.1:7000", 403, BadHost},
		"another origin":         {"POST /tasks", "title=x", "Origin: http://other.example", 403, BadOrigin},
		"another port's page":    {"POST /tasks", "title=x", "Origin: http://127.0.0.1:3000", 403, BadOrigin},
		"a sandboxed page":       {"POST /tasks", "title=x", "Origin: null", 403, BadOrigin},
		"a sibling site":         {"POST /tasks", "title=x", "Sec-Fetch-Site: same-site", 403, BadOrigin},
		"another origin's read":  {"GET /events", "", "Origin: http://other.example", 403, BadOrigin},
		"an action by GET":       {"GET /tasks/t1/land", "", "", 404, NoPage},
		"an unknown action":      {"POST /nowhere", "", "", 404, NoPage},
		"a huge form":            {"POST /tasks", "title=" + strings.Repeat("x", maxBody), "", 413, fault.TooLarge},
		"a malformed form":       {"POST /tasks", "title=%zz", "", 400, fault.Usage},
		"a form not in UTF-8":    {"POST /tasks", "title=%ff", "", 400, fault.Usage},
		"JSON":                   {"POST /tasks", "{}", "Content-Type: application/json", 400, fault.Usage},
		"a step that is a word":  {"POST /tasks/t1/step", "step=one", "", 400, fault.Usage},
		"an unknown way to land": {"POST /tasks/t1/land", "land=force", "", 400, fault.Usage},
		"a negative page":        {"GET /board?page=-1", "", "", 400, fault.Usage},
		"too many days":          {"GET /usage?days=99999999", "", "", 400, fault.Usage},
		"too many screens":       {"GET /events?" + strings.Repeat("screen=p&", maxScreens+1), "", "", 413, fault.TooLarge},
	} {
		method, target, _ := strings.Cut(c.request, " ")
		w, code := ask(testDoor(), method, target, c.body, c.header)
		if w.Code != c.status || code != c.code {
			t.Errorf("%s: got %d %s, want %d %s", name, w.Code, code, c.status, c.code)
		}
		if w.Header().Get("Content-Security-Policy") == "" || w.Header().Get("Set-Cookie") != "" {
			t.Errorf("%s: the headers are %v", name, w.Header())
		}
	}
}

func TestAnExposedDashboardTakesAddressesButNoUnknownName(t *testing.T) {
	door := testDoor()
	door.exposed = true
	if !door.knows("192.0.2.1") || door.knows("other.example") {
		t.Errorf("it knows an address: %t; a name: %t", door.knows("192.0.2.1"), door.knows("other.example"))
	}
}

func TestTheTokenLeavesTheAddressBarForACookie(t *testing.T) {
	for target, want := range map[string]string{"/board?token=secret&q=x": "/board?q=x", "//other.example/?token=secret": "/other.example/"} {
		w, _ := ask(testDoor(), http.MethodGet, target, "", "Cookie: ", "Accept: text/html")
		if got := w.Header().Get("Location"); got != want {
			t.Errorf("%s leads to %q", target, got)
		}
		if got := w.Header().Get("Set-Cookie"); got != "muster_7000=secret; Path=/; HttpOnly; SameSite=Lax" {
			t.Errorf("the cookie is %q", got)
		}
	}
}

func TestARefusalExplainsAndRevealsNothing(t *testing.T) {
	w, _ := ask(testDoor(), http.MethodGet, "/", "", "Cookie: ", "Accept: text/html")
	if page := w.Body.String(); !strings.Contains(page, "muster web") || strings.Contains(page, "private-name") || strings.Contains(page, "secret") {
		t.Errorf("the page is:\n%s", page)
	}
}

func TestOnlyStaticFilesNeedNoToken(t *testing.T) {
	for target, want := range map[string]int{"/static/base.css": 200, "/static/": 401, "/static/../templates/run.html": 400, "/static/%2e%2e/templates/run.html": 400} {
		if w, _ := ask(testDoor(), http.MethodGet, target, "", "Cookie: "); w.Code != want {
			t.Errorf("%s: got %d, want %d", target, w.Code, want)
		}
	}
}

func TestListenRefusesWhatIsNoAddress(t *testing.T) {
	for _, c := range []Config{{Address: "everywhere"}, {Port: new(70000)}, {Port: new(-1)}} {
		if _, err := Listen(c); !fault.Is(err, fault.Usage) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
