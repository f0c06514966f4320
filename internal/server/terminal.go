package server

import (
	"context"
	"regexp"
	"strings"
	"time"

	"muster/dispatch"
	"muster/fault"
	"muster/internal/api"
	"muster/panes"
	"muster/panes/keys"
	"muster/panes/screen"
)

const (
	defaultLines = 200
	// searchShare keeps a wait on a flooding pane from taking more than a tenth of its time.
	searchShare = 10
)

func (s *server) processes(_ context.Context, caller api.Caller, id api.ID) (api.ProcessResult, error) {
	term, err := s.mux.Terminal(s.paneOrCurrent(caller, id.ID))
	if err != nil {
		return api.ProcessResult{}, err
	}
	foreground, err := term.Foreground()
	info := api.ProcessInfo{Pane: term.ID(), PID: term.PID(), Foreground: []api.Process{}}
	for _, process := range foreground {
		info.Foreground = append(info.Foreground, api.Process(process))
	}
	return api.ProcessResult{Info: info}, err
}

func (s *server) send(_ context.Context, _ api.Caller, req api.SendRequest) (api.PaneResult, error) {
	term, err := s.mux.Terminal(s.paneID(req.Pane))
	if err != nil {
		return api.PaneResult{}, err
	}
	if m := s.roster.InPane(term.ID()); m != nil && m.Held() {
		return api.PaneResult{}, fault.New(dispatch.InputBusy, "a person has taken pane %s over", term.ID()).
			WithHint("try again once they have handed it back").Temporary()
	}
	var modes screen.Modes
	term.View(func(shown *screen.Screen) { modes = shown.Modes() })
	input := []byte(req.Text)
	for _, name := range req.Keys {
		key, err := keys.Parse(name)
		if err != nil {
			return api.PaneResult{}, err
		}
		input = append(input, keys.Encode(key, modes)...)
	}
	s.typists.program(term.ID())
	before, err := s.pane(term.ID()) // the keys may end it
	if err != nil {
		return before, err
	}
	return before, s.roster.Type(term, input)
}

func (s *server) read(_ context.Context, _ api.Caller, req api.ReadRequest) (api.Text, error) {
	term, err := s.mux.Terminal(s.paneID(req.Pane))
	if err != nil {
		return api.Text{}, err
	}
	var text string
	term.View(func(shown *screen.Screen) { text, err = textOf(shown, req) })
	return api.Text{Text: text}, err
}

func textOf(shown *screen.Screen, req api.ReadRequest) (text string, err error) {
	if req.Lines < 0 {
		return "", fault.New(fault.Usage, "--lines %d is negative", req.Lines).WithHint("give the number of lines to read")
	}
	switch req.Source {
	case api.Visible, api.Detection:
		lines := strings.Split(strings.TrimRight(shown.Visible(), "\n"), "\n")
		if req.Lines > 0 {
			lines = lines[max(0, len(lines)-req.Lines):]
		}
		text = strings.Join(lines, "\n")
	case api.Recent, api.RecentUnwrapped:
		_, rows := shown.Size()
		if req.Lines == 0 {
			req.Lines = max(defaultLines, rows)
		}
		text = shown.Recent(req.Lines, req.Source == api.RecentUnwrapped)
	default:
		err = fault.New(fault.Usage, "unknown source %q", req.Source).WithHint("use visible, recent, recent-unwrapped or detection")
	}
	return strings.TrimRight(text, "\n"), err
}

func (s *server) waitOutput(ctx context.Context, _ api.Caller, req api.WaitOutputRequest) (api.Match, error) {
	if _, err := regexp.Compile(req.Regex); err != nil {
		return api.Match{}, fault.New(fault.Usage, "%w", err).WithHint("the syntax is RE2's; escape a special character with a backslash")
	}
	pattern := regexp.MustCompile("(?m)" + req.Regex)
	term, err := s.mux.Terminal(s.paneID(req.Pane))
	if err != nil {
		return api.Match{}, err
	}
	bound := req.Timeout.Or(api.DefaultOutputWait)
	ctx, cancel := context.WithTimeout(ctx, bound)
	defer cancel()
	changed, stop := term.Changed()
	defer stop()
	// Each search covers what has scrolled by since the last, so that a flood cannot hide a match.
	searched := 0
	for {
		began, read := time.Now(), req.ReadRequest
		_, exited := term.Exit()
		var text string
		term.View(func(shown *screen.Screen) {
			if _, rows := shown.Size(); read.Lines == 0 {
				read.Lines, searched = max(0, shown.Scrolled()-searched)+2*rows, shown.Scrolled()
			}
			text, err = textOf(shown, read)
		})
		if err != nil {
			return api.Match{}, err
		}
		if at := pattern.FindStringIndex(text); at != nil {
			line, _, _ := strings.Cut(text[strings.LastIndexByte(text[:at[0]], '\n')+1:], "\n")
			return api.Match{Pane: term.ID(), Match: text[at[0]:at[1]], Line: line}, nil
		}
		if exited {
			return api.Match{}, fault.New(panes.Exited, "pane %s ended without printing /%s/", term.ID(), req.Regex).WithHint("see `muster pane read %s`", term.ID())
		}
		time.Sleep(min(time.Since(began)*searchShare, 20*time.Millisecond))
		select {
		case <-changed:
		case <-ctx.Done():
			return api.Match{}, fault.New(fault.Timeout, "pane %s did not print /%s/ within %s", term.ID(), req.Regex, bound).
				WithHint("see `muster pane read %s`, or allow more time with --timeout", term.ID()).Temporary()
		}
	}
}
