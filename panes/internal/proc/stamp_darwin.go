package proc

// macOS has nothing that is inherited, unused and readable from outside, so it has no stamps.

func stampFor(string) uint64 { return 0 }

func stampOf(int) uint64 { return 0 }

// Stamp does nothing here.
func Stamp(int, string) {}

// Unstamp does nothing here.
func Unstamp(int) {}

// KillStamped returns a script for sh that does nothing.
func KillStamped(string) string { return ":" }
