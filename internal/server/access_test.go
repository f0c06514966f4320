package server

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// A new operation, or a change of access, has to be written here too, where a reviewer will see it.
var whoMayCall = map[string]string{
	"person":     `fleet.control fleet.start question.answer request.add request.cancel request.edit server.stop`,
	"unconfined": `attach server.restart`,
	"checked": `agent.prompt agent.start agent.stop downgrade.rerun pane.close pane.send run.cancel seats.list seats.resolve
		server.as_person tab.close task.edit task.hold task.move task.release triage
		work.discard work.land work.preview work.retry work.start work.stop workspace.close workspace.create`,
	"anyone": `agent.explain agent.get agent.hook agent.list agent.wait audit.report audit.reset board.init
		downgrade.flag downgrade.list downgrade.set epic.add epic.archive epic.list epic.show evidence.add
		fleet.follow fleet.status history.list history.show import logs
		pane.focus pane.layout pane.list pane.process_info pane.read pane.split pane.wait_output pane.watch
		project.list question.list reclaim role.list role.show run.collect run.seen run.wait seats.lint
		server.start server.status server.watch spend.today tab.create tab.list
		task.add task.file task.list task.next task.remove task.show work.diff work.follow work.report workspace.list`,
}

func TestWhoMayCallEachOperation(t *testing.T) {
	routed, err := new(server).routes().Audit()
	if err != nil {
		t.Fatal(err)
	}
	for want, names := range whoMayCall {
		for name := range strings.FieldsSeq(names) {
			if got := routed[name].String(); got != want {
				t.Errorf("the access of %s is %q, want %q", name, got, want)
			}
			delete(routed, name)
		}
	}
	if len(routed) > 0 {
		t.Errorf("these are routed, and not listed: %s", slices.Sorted(maps.Keys(routed)))
	}
}
