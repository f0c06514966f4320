package confine

import (
	"slices"
	"syscall"
)

// Mechanism names what confines on this system.
const Mechanism = "Seatbelt"

// HasPrefixes is true, as Seatbelt goes by names.
const HasPrefixes = true

const sandboxExec = "/usr/bin/sandbox-exec"

// Exec replaces this process with a confined one. argv[0] is a path. It returns only on failure.
func Exec(p Policy, argv, env []string) error {
	return syscall.Exec(sandboxExec, slices.Concat([]string{sandboxExec}, p.SeatbeltArgs(), []string{"--"}, argv), env)
}
