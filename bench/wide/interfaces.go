package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"muster/bench/rig"
)

// stage starts each interface when a feature first needs it.
type stage struct {
	*rig.Stage

	tools     *mcp.ClientSession
	browser   *http.Client
	dashboard string
	session   *session
}

// cli runs a command, whose output must hold want.
func (s *stage) cli(want string, args ...string) feature {
	return feature{through: "CLI", name: "`" + strings.Join(args, " ") + "`", run: func() error {
		out, err := s.Run(args...)
		return holds(out, want, err)
	}}
}

// holds keeps an empty or wrong answer from passing for a fast one.
func holds(text, want string, err error) error {
	if err == nil && !strings.Contains(text, want) {
		return fmt.Errorf("%q is not in %.300q", want, text)
	}
	return err
}

// arguments are a tool's.
type arguments map[string]string

// mcp calls a tool, whose answer must hold want.
func (s *stage) mcp(want, tool string, args arguments) feature {
	name := strings.Join(strings.Fields(tool+" "+args["action"]+" "+args["view"]+" "+args["id"]), " ")
	return feature{through: "MCP", name: "`" + name + "`", before: s.startTools, run: func() error {
		ctx, cancel := context.WithTimeout(context.Background(), *rig.Patience)
		defer cancel()
		result, err := s.tools.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
		if err != nil {
			return err
		}
		var text strings.Builder
		for _, content := range result.Content {
			if part, ok := content.(*mcp.TextContent); ok {
				text.WriteString(part.Text)
			}
		}
		if result.IsError {
			return errors.New(text.String())
		}
		return holds(text.String(), want, nil)
	}}
}

func (s *stage) startTools() (err error) {
	if s.tools != nil {
		return nil
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil)
	if s.tools, err = client.Connect(context.Background(), &mcp.CommandTransport{Command: s.Cmd("mcp")}, nil); err == nil {
		s.OnClose(s.tools.Close)
	}
	return err
}

// web fetches a page of the dashboard, which must hold want. A browser's own time is not counted.
func (s *stage) web(want, path string) feature {
	return feature{through: "web", name: "`" + path + "`", before: s.startDashboard, run: func() error {
		page, err := s.fetch(s.dashboard + path)
		return holds(page, want, err)
	}}
}

func (s *stage) startDashboard() error {
	if s.dashboard != "" {
		return nil
	}
	cmd := s.Cmd("web", "--port", "0")
	out, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		return err
	}
	link, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		return fmt.Errorf("muster web printed no link: %w", cmd.Wait())
	}
	s.OnClose(func() error { return errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()) })
	cookies, _ := cookiejar.New(nil) // it never fails
	s.browser = &http.Client{Jar: cookies, Timeout: *rig.Patience}
	s.dashboard, _, _ = strings.Cut(link, "/?")
	_, err = s.fetch(strings.TrimSpace(link))
	return err
}

func (s *stage) fetch(url string) (string, error) {
	response, err := s.browser.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %.300s", response.Status, page)
	}
	return string(page), err
}
