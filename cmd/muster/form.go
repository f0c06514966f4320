package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"strings"

	"muster/fault"
	"muster/internal/config"
)

// form asks a person questions.
type form struct {
	*cli
	in *bufio.Reader
}

// form is nil when there is nobody to ask.
func (c *cli) form() *form {
	if c.json || !isTerminal(os.Stdin) || !isTerminal(c.out) {
		return nil
	}
	return &form{c, bufio.NewReader(os.Stdin)}
}

// ask repeats a question until accept takes the answer. An empty answer is the suggestion.
func (f *form) ask(question, suggestion string, accept func(string) error) error {
	for {
		fmt.Fprintf(f.out, "%s [%s]: ", question, harmless(suggestion))
		line, err := f.in.ReadString('\n')
		if err != nil {
			return fault.New(fault.Usage, "the question was not answered, so nothing has changed").WithHint("run it again")
		}
		if err = accept(cmp.Or(strings.TrimSpace(line), suggestion)); err == nil {
			return nil
		}
		f.say("%v", err)
	}
}

func (f *form) askLand(land *config.Land) error {
	f.say("When work has passed its check, muster can merge it here after a review (merge),\nopen a pull request (pr), or leave it on its branch for you (ask).")
	return f.ask("How should work land?", string(config.LandAsk), func(answer string) error { return land.UnmarshalText([]byte(answer)) })
}
