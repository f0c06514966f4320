package doctor

import (
	"os"

	"muster/confine"
	"muster/internal/site"
)

const confinementCheck = "confinement"

// confinement says what is in force, having tried it.
func (v *visit) confinement() {
	binary, err := os.Executable()
	if err != nil {
		v.flag(confinementCheck, Warning, err)
		return
	}
	here, on := site.New(v.project, v.repo, binary, binary), v.settings.Confine
	switch {
	case !on.Agents && !on.Commands:
		v.pass(confinementCheck, "off, by the settings: agents, the setup and checks can write whatever you can")
	case here.Probe() != nil:
	case !on.Agents:
		v.pass(confinementCheck, "%s confines the setup and checks; agents are not confined, by the settings", confine.Mechanism)
	case !on.Commands:
		v.pass(confinementCheck, "%s confines agents at the level work; the setup and checks are not confined, by the settings", confine.Mechanism)
	default:
		v.pass(confinementCheck, "%s confines agents at the level work, the setup and checks", confine.Mechanism)
	}
	for _, notice := range here.Notices(v.settings, v.env) {
		v.flag(confinementCheck, Warning, notice)
	}
}
