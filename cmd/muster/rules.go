package main

import (
	"fmt"
	"os"

	"muster/internal/site"
)

// underRules is muster as the launcher of a restrained program, and as its thin git. Their
// arguments are another program's, so they go past the parser. It reports false for any other command.
func underRules(args []string) (status int, done bool) {
	const cannotExecute, gitFatal = 126, 128
	var err error
	switch {
	case len(args) > 2 && args[0] == site.LaunchCommand:
		status, err = cannotExecute, site.Launch(args[1], args[2:], os.Environ())
	case len(args) > 1 && args[0] == site.GitCommand:
		if status, err = site.Git(args[1], args[2:]); err != nil {
			status = gitFatal
		}
	default:
		return 0, false
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "muster:", err)
	}
	return status, true
}
