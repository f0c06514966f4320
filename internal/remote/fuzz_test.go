package remote

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"

	"muster/fault"
)

// FuzzTargetAndBanner takes its text as HOST[:DIR], and as what a login script prints before the relay starts.
func FuzzTargetAndBanner(f *testing.F) {
	for _, text := range []string{
		"box", "me@box:src/app", "me@corp@box:~/a:b", "[::1]:/srv/app", "me@[fe80::1%eth0]", "box:", ":dir", "-oProxyCommand=id", "a;b", "me@-box", "box\n",
		"Last login: today\r\n\x1b[1mWelcome", strings.Repeat("x", 5000),
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkTarget(t, text)
		if strings.Contains(text, "muster-relay") || len(text) > maxBanner/2 {
			return
		}
		lines := bufio.NewReader(strings.NewReader(text + fmt.Sprintf("\n"+hello, 3, 4) + "rest"))
		link, api, found := awaitHello(lines)
		if rest, _ := io.ReadAll(lines); !found || link != 3 || api != 4 || string(rest) != "rest" {
			t.Errorf("after %q, the hello is %d %d %v, and %q is left", text, link, api, found, rest)
		}
	})
}

func checkTarget(t *testing.T, text string) {
	target, err := ParseTarget(text)
	if err != nil {
		if !fault.Is(err, fault.Usage) {
			t.Errorf("%q: %v", text, err)
		}
		return
	}
	const inert = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.@+-:%"
	name := target.Host[strings.LastIndexByte(target.Host, '@')+1:]
	if name == "" || name[0] == '-' || target.Host[0] == '-' || strings.Trim(target.Host, inert) != "" {
		t.Errorf("%q gives ssh the host %q", text, target.Host)
	}
	host, whole := strings.CutSuffix(text, target.Dir)
	if host = strings.NewReplacer("[", "", "]", "").Replace(host); !whole || host != target.Host+":" && host != target.Host {
		t.Errorf("%q is not all of %+v", text, target)
	}
}
