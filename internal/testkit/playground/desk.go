package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"muster/internal/testkit/mockmodel"
	"muster/internal/testkit/sandbox"
)

const usage = `usage: RELAY [-wait DURATION] VERB [ARGUMENT…]

As the user, in the repository:
  run COMMAND          run a shell command, and print its output
  start COMMAND        start one that needs the model, such as muster run, and print what comes next

As the model, in conversation N; each prints what comes next:
  sh N COMMAND         call the CLI's shell tool
  call N TOOL INPUT    call any tool, with a JSON object (or text, for codex's apply_patch)
  say N TEXT           reply with text, which ends the turn

To look:
  next                 wait for a request, or for the end of a started command
  show N               the latest request again, with nothing cut short
  system N             its system prompt
  tools N [TOOL]       the names of its tools, or one tool's description and schema
  stop                 end the playground, and remove it

A last argument of - is read from standard input. A wait ends after a minute, or after -wait`

// desk carries out the verbs of the relay's program, and remembers what has been shown.
type desk struct {
	relay    *mockmodel.Relay
	commands *commands

	mu    sync.Mutex
	shown map[int]int // the last request, by conversation
}

func newDesk(ctx context.Context, world *sandbox.World) *desk {
	return &desk{relay: world.Model.Relay(), commands: newCommands(ctx, world), shown: map[int]int{}}
}

func (d *desk) close() { d.commands.close() }

// obey returns what to print. ctx bounds its waiting.
func (d *desk) obey(ctx context.Context, words []string) (string, error) {
	is := func(verb string, arguments int) bool { return len(words) == 1+arguments && words[0] == verb }
	switch {
	case is("next", 0):
		return d.next(ctx, 0), nil
	case is("run", 1):
		return d.commands.run(ctx, words[1])
	case is("start", 1):
		if _, err := d.commands.start(words[1]); err != nil {
			return "", err
		}
		return d.next(ctx, 0), nil
	case len(words) < 2:
		return "", errors.New(usage)
	}
	n, err := strconv.Atoi(words[1])
	if err != nil {
		return "", errors.New(usage)
	}
	latest, err := d.relay.Latest(n)
	if err != nil {
		return "", err
	}
	switch {
	case is("show", 1):
		return "══ " + latest.Heading() + "\n" + latest.News(true), nil
	case is("system", 1):
		return latest.System(), nil
	case is("tools", 1), is("tools", 2):
		return latest.Tools(strings.Join(words[2:], "")), nil
	case is("sh", 2):
		err = d.relay.Shell(n, words[2])
	case is("call", 3):
		err = d.relay.Call(n, words[2], words[3])
	case is("say", 2):
		err, n = d.relay.Say(n, words[2]), 0 // its turn is over, so it may never ask again
	default:
		err = errors.New(usage)
	}
	if err != nil {
		return "", err
	}
	return d.next(ctx, n), nil
}

// next waits for a request in the given conversation, or in any if that is 0, or for a command to end.
func (d *desk) next(ctx context.Context, conversation int) string {
	for {
		waiting, changed := d.relay.Waiting()
		ended, commandEnded := d.commands.news()
		wanted := func(r mockmodel.Request) bool { return conversation == 0 || r.Conversation == conversation }
		if ended != "" || slices.ContainsFunc(waiting, wanted) {
			return ended + d.present(waiting)
		}
		select {
		case <-changed:
		case <-commandEnded:
		case <-ctx.Done():
			return d.present(waiting) + "══ nothing more yet; `next` waits again\n"
		}
	}
}

// present gives each request in full the first time, and then only its heading.
func (d *desk) present(waiting []mockmodel.Request) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	var fresh, old strings.Builder
	for _, r := range waiting {
		if d.shown[r.Conversation] == r.Number {
			fmt.Fprintf(&old, "══ still waiting: %s\n", r.Heading())
		} else {
			fmt.Fprintf(&fresh, "══ %s\n%s", r.Heading(), r.News(false))
		}
		d.shown[r.Conversation] = r.Number
	}
	return fresh.String() + old.String()
}
