package web

import (
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"muster/fault"
)

// The codes of the guard's refusals.
const (
	BadToken  fault.Code = "bad_token"
	BadHost   fault.Code = "bad_host"
	BadOrigin fault.Code = "bad_origin"
)

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types page"

// guard decides who gets in.
type guard struct {
	token string
	// cookie is named after the port, as browsers share a host's cookies among its ports.
	cookie  string
	hosts   []string
	exposed bool
}

func setSafetyHeaders(h http.Header) {
	h.Set("Content-Security-Policy", policy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
}

// checkSource refuses what another site could have made a browser send.
func (g guard) checkSource(r *http.Request) error {
	if !g.knows((&url.URL{Host: r.Host}).Hostname()) {
		return fault.New(BadHost, "the dashboard is not served under the name %q", r.Host).
			WithHint("open the link that `muster web` printed, or start it with --allow-host")
	}
	origin := r.Header.Get("Origin")
	foreign := origin != "" && origin != "http://"+r.Host && origin != "https://"+r.Host
	if foreign || new(http.CrossOriginProtection).Check(r) != nil {
		return fault.New(BadOrigin, "the request came from another site").WithHint("use the dashboard's own pages")
	}
	return nil
}

// knows accepts a name only if it was given: anybody can point theirs at this machine.
func (g guard) knows(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil && (g.exposed || ip.IsLoopback()) {
		return true
	}
	return slices.ContainsFunc(g.hosts, func(known string) bool { return strings.EqualFold(known, host) })
}

// admit checks the token, and moves one that came in the link to a cookie.
func (g guard) admit(w http.ResponseWriter, r *http.Request) error {
	if query := r.URL.Query(); query.Has("token") {
		if g.matches(query.Get("token")) {
			http.SetCookie(w, &http.Cookie{Name: g.cookie, Value: g.token, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
			return nil
		}
	} else if slices.ContainsFunc(r.CookiesNamed(g.cookie), func(c *http.Cookie) bool { return g.matches(c.Value) }) {
		return nil
	}
	return fault.New(BadToken, "the token is missing or wrong").WithHint("open the link that `muster web` printed; each start makes a new one")
}

func (g guard) matches(token string) bool {
	return subtle.ConstantTimeCompare([]byte(token), []byte(g.token)) == 1
}

// withoutToken is where to send a browser that has the token in its address bar.
func withoutToken(r *http.Request) (string, bool) {
	query := r.URL.Query()
	shown := query.Has("token") && r.Method == http.MethodGet && isBrowser(r)
	query.Del("token")
	return (&url.URL{Path: "/" + strings.TrimLeft(r.URL.Path, "/"), RawQuery: query.Encode()}).String(), shown
}

func isBrowser(r *http.Request) bool { return strings.Contains(r.Header.Get("Accept"), "text/html") }
