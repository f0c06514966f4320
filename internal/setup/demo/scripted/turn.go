package scripted

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"muster/internal/setup/demo/scripted/script"
)

const (
	kindPermission = "permission"
	kindQuestion   = "question"
	kindAuth       = "auth"

	backgroundID = "background"
	wordGap      = 100 * time.Millisecond
)

// plan returns the steps that a prompt asks for.
func (a *Agent) plan(prompt string) ([]script.Step, error) {
	opening := []script.Step{{Action: script.Sleep, Duration: a.Think}}
	path := script.BriefingPath(prompt)
	if path == "" {
		steps, err := script.FromPrompt(prompt)
		if len(steps) == 0 {
			steps = []script.Step{{Text: "Received. I only follow scripts, such as [[sh git status]]."}}
		}
		return append(opening, steps...), err
	}
	briefing, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	a.show(acted, "Read "+filepath.Base(path))
	a.deliveries[path]++
	steps, err := script.FromBriefing(string(briefing), os.Getenv("MUSTER_ROLE"), a.deliveries[path])
	return append(opening, steps...), err
}

// turn performs steps on a goroutine of its own, and reaches the agent only through call.
type turn struct {
	agent        *Agent
	ctx          context.Context
	cancel       context.CancelFunc
	answered     chan struct{}
	stopped      chan struct{}
	inBackground bool // the agent's goroutine owns this
}

func (t *turn) run(steps []script.Step, unplanned error) {
	defer close(t.stopped)
	defer t.cancel()
	end := Status{State: Done}
	if unplanned != nil {
		steps, end = nil, Status{State: Failed, Message: unplanned.Error()}
	}
	for _, step := range steps {
		if t.ctx.Err() != nil {
			return
		}
		if step.Action == script.Fail && step.N == 0 {
			end = failure(step.Failure)
			break
		}
		if err := t.perform(step); err != nil {
			t.show(failed, err.Error())
		}
	}
	if end.Message != "" {
		t.show(failed, end.Message)
	}
	t.call(func(a *Agent) { a.end(end) })
}

func failure(f script.Failure) Status {
	s := Status{State: Failed, Message: fmt.Sprintf("API Error: %d %s: %s", f.Status, f.Type, f.Message)}
	if f.Status == http.StatusUnauthorized {
		s.State, s.Kind = Blocked, kindAuth
	}
	return s
}

func (t *turn) perform(step script.Step) error {
	switch step.Action {
	case script.Say:
		t.show(said, step.Text)
	case script.Shell:
		return t.shell(step.Text)
	case script.Read:
		t.show(acted, "Read "+step.Path)
		_, err := os.ReadFile(step.Path)
		return err
	case script.Write:
		t.show(acted, "Write "+step.Path)
		return errors.Join(os.MkdirAll(filepath.Dir(step.Path), 0o777), os.WriteFile(step.Path, []byte(step.Text), 0o666))
	case script.Edit:
		t.show(acted, "Edit "+step.Path)
		return edit(step)
	case script.Resolve:
		writes, err := script.Resolutions(".")
		for _, write := range writes {
			err = errors.Join(err, t.perform(write))
		}
		return err
	case script.Sleep:
		t.sleep(step.Duration)
	case script.Stream:
		t.stream(step.Duration)
	case script.Background:
		t.background(step.Duration)
	case script.Ask:
		t.block(kindQuestion, step.Text)
	case script.Permission:
		t.block(kindPermission, step.Text)
	case script.Fail:
		for attempt := range step.N {
			t.show(failed, fmt.Sprintf("%s; retry %d of %d", step.Failure.Message, attempt+1, step.N))
			t.sleep(wordGap)
		}
	case script.Exit:
		t.call(func(a *Agent) { a.exit(step.N) })
		<-t.ctx.Done()
	}
	return nil
}

func (t *turn) call(f func(*Agent)) {
	select {
	case t.agent.calls <- func() { f(t.agent) }:
	case <-t.ctx.Done():
	}
}

func (t *turn) show(kind entryKind, text string) {
	t.call(func(a *Agent) { a.show(kind, text) })
}

func (t *turn) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-t.ctx.Done():
	}
}

func (t *turn) stream(d time.Duration) {
	t.show(said, "Thinking:")
	for i := 0; i < int(d/wordGap) && t.ctx.Err() == nil; i++ {
		t.sleep(wordGap)
		t.call(func(a *Agent) { a.transcript[len(a.transcript)-1].text += fmt.Sprint(" word", i) })
	}
}

func (t *turn) background(d time.Duration) {
	t.call(func(a *Agent) {
		t.inBackground = true
		a.show(said, "The rest is running in the background.")
		a.Report(Status{State: Working, ID: backgroundID})
		a.Report(Status{State: Done})
	})
	t.sleep(d)
	t.call(func(a *Agent) {
		t.inBackground = false
		a.Report(Status{State: Working})
		a.Report(Status{State: Cleared, ID: backgroundID})
	})
}

func (t *turn) block(kind, text string) {
	t.call(func(a *Agent) {
		a.show(asked, text)
		a.Report(Status{State: Blocked, Kind: kind, Message: text})
	})
	select {
	case <-t.answered:
	case <-t.ctx.Done():
	}
}

func (t *turn) shell(command string) error {
	t.show(acted, "$ "+command)
	cmd := exec.CommandContext(t.ctx, "/bin/sh", "-c", command)
	cmd.Env = append(os.Environ(),
		"GIT_AUTHOR_NAME=Scripted agent", "GIT_AUTHOR_EMAIL=scripted@muster.invalid",
		"GIT_COMMITTER_NAME=Scripted agent", "GIT_COMMITTER_EMAIL=scripted@muster.invalid")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// SIGTERM lets git remove its lock files.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = time.Second
	out, err := cmd.CombinedOutput()
	if text := strings.TrimRight(string(out), "\n"); text != "" {
		t.show(printed, text)
	}
	if errors.Is(err, exec.ErrWaitDelay) { // the command left a child running
		return nil
	}
	return err
}

func edit(step script.Step) error {
	content, err := os.ReadFile(step.Path)
	if err != nil {
		return err
	}
	before, after, found := strings.Cut(string(content), step.Old)
	if !found {
		return fmt.Errorf("%s does not hold %q", step.Path, step.Old)
	}
	return os.WriteFile(step.Path, []byte(before+step.Text+after), 0o666)
}
