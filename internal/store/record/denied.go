package record

import "fmt"

// DeniedRemedy tells a person how to allow what an agent says that it was denied.
const DeniedRemedy = "to allow what was denied, name the folder in `writable` or the credential in `readable`, or turn `[confine]` off; " +
	"where `muster doctor` says that muster cannot confine, name the command in `allow`"

// NameDenied gives the first of some denied commands, and counts the rest.
func NameDenied(commands []string) string {
	if len(commands) == 1 {
		return "`" + commands[0] + "`"
	}
	return fmt.Sprintf("`%s` and %d more", commands[0], len(commands)-1)
}
