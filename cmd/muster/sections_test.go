package main

import "testing"

func TestEachCommandCanBeBuiltAlone(t *testing.T) {
	for _, section := range newCLI().sections() {
		for _, command := range section.commands {
			if built := newCLI().root(command.name).Commands(); len(built) != 1 || built[0].Name() != command.name {
				t.Errorf("for %s, %d commands were built, and the first is %s", command.name, len(built), built[0].Name())
			}
		}
	}
}
