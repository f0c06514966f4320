package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"muster/internal/testkit"
)

const webBound = 3 * time.Minute

var webPages = []string{"/", "/board", "/history", "/usage", "/failures", "/downgrades", "/settings"}

// startChromium returns the context of a headless browser with an empty home.
func startChromium(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testkit.RequireProgram(t, "chromium")), chromedp.DisableGPU, chromedp.WSURLReadTimeout(webBound),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.NoInheritEnv, chromedp.Env("HOME="+t.TempDir(), "PATH=/usr/bin:/bin"),
	)
	allocator, free := chromedp.NewExecAllocator(context.Background(), options...)
	browser, cancel := chromedp.NewContext(allocator)
	t.Cleanup(func() {
		_ = chromedp.Cancel(browser) // it waits for the browser to stop writing in its home
		cancel()
		free()
	})
	if err := chromedp.Do(browser); err != nil {
		t.Fatal(err)
	}
	return browser
}

// tab is a page of a dashboard. It says yes to every confirmation, and any
// exception or breach of the content security policy fails its test.
type tab struct {
	*dashboard
	ctx context.Context
}

func openTab(browser context.Context, t *testing.T, d *dashboard) tab {
	ctx, closeTab := chromedp.NewContext(browser)
	ctx, cancel := context.WithTimeout(ctx, webBound)
	console, dialogs, read := chromedp.Console(ctx), chromedp.Events(ctx, page.JavascriptDialogOpening), make(chan struct{})
	go func() {
		defer close(read)
		for message, err := range console {
			if err == nil && message.Source != "network" && (message.IsException() || message.Type == "error") {
				t.Errorf("the console has: %s", message)
			}
		}
	}()
	go func() {
		for _, err := range dialogs {
			if err == nil {
				_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		cancel()
		<-read
	})
	b := tab{d, ctx}
	b.do(chromedp.EmulateViewport(1440, 900), chromedp.Navigate(d.link))
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// visit returns once the page is live.
func (b tab) visit(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.base + path))
	b.shows("#live", "live")
}

func (b tab) click(selector string) {
	b.t.Helper()
	b.shows(selector, "")
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b tab) press(selector, keys string, options ...chromedp.KeyOption) {
	b.t.Helper()
	b.shows(selector, "")
	b.do(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(keys, options...))
}

// eval gives the value of a JavaScript expression, as a string.
func (b tab) eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

func (b tab) is(expression, want string) {
	b.t.Helper()
	if !testkit.Poll(webBound/6, func() bool { return b.eval(expression) == want }) {
		b.t.Fatalf("%s is %q, want %q; the page says:\n%s", expression, b.eval(expression), want, b.eval("document.body.innerText"))
	}
}

// shows waits for a visible element that holds the text.
func (b tab) shows(selector, text string) {
	b.t.Helper()
	b.is(fmt.Sprintf("[...document.querySelectorAll(%q)].some(node => node.checkVisibility() && node.textContent.includes(%q))", selector, text), "true")
}

func (b tab) emulate(width, height int64, scheme string) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, height))
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		b.t.Fatal(err)
	}
}

// audit checks what every page owes: it fits, its controls have names, and it holds nothing foreign.
func (b tab) audit() {
	b.t.Helper()
	problems := b.eval(`[
		...(document.documentElement.scrollWidth > innerWidth ? ["it is wider than the window"] : []),
		...[...document.querySelectorAll("a, button, select, textarea, input:not([type=hidden])")]
			.filter(node => !node.ariaLabel && !node.labels?.length && !(node.matches("a, button") && node.textContent.trim()))
			.map(node => "no name: " + node.outerHTML),
		...[...document.querySelectorAll("main img, main script")].map(node => "text became markup: " + node.outerHTML),
		...performance.getEntriesByType("resource").map(entry => entry.name).filter(name => !name.startsWith(location.origin)),
	].join("\n")`)
	if problems != "" {
		b.t.Errorf("%s: %s", strings.TrimPrefix(b.eval("location.href"), b.base), problems)
	}
}
