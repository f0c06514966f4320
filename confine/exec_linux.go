package confine

import (
	"fmt"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// Mechanism names what confines on this system.
const Mechanism = "Landlock"

// HasPrefixes is false, as Landlock knows files and not their names.
const HasPrefixes = false

const (
	// referABI is the first version under which a file can be moved to another folder, as git does.
	referABI    = 2
	truncateABI = 3

	changeFolder = ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSMakeChar | ll.AccessFSMakeDir | ll.AccessFSMakeReg |
		ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeBlock | ll.AccessFSMakeSym | ll.AccessFSRefer
)

// Exec replaces this process with a confined one. argv[0] is a path. It returns only on failure.
func Exec(p Policy, argv, env []string) error {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return fmt.Errorf("the kernel offers no Landlock: %w", err)
	}
	if abi < referABI {
		return fmt.Errorf("the kernel's Landlock is version %d, and %d (Linux 5.19) is needed", abi, referABI)
	}
	changeFile := landlock.AccessFSSet(ll.AccessFSWriteFile)
	if abi >= truncateABI {
		changeFile |= ll.AccessFSTruncate
	}
	handled := changeFile | changeFolder
	var rules []landlock.Rule
	for _, g := range p.writeGrants() {
		rights := changeFile
		if g.isDir {
			rights |= changeFolder
		}
		rules = append(rules, landlock.PathAccess(rights, g.path).IgnoreIfMissing())
	}
	if len(p.Hidden) > 0 {
		handled |= ll.AccessFSReadFile
		for _, g := range p.readGrants() {
			// One that is out of reach, such as another user's mount, must not fail the rest.
			if syscall.Access(g.path, 0) == nil {
				rules = append(rules, landlock.PathAccess(ll.AccessFSReadFile, g.path).IgnoreIfMissing())
			}
		}
	}
	if err := (landlock.Config{HandledAccessFS: handled}).RestrictPaths(rules...); err != nil {
		return err
	}
	return syscall.Exec(argv[0], argv, env)
}
