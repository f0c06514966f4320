package screen_test

import (
	"fmt"
	"strings"
	"testing"

	"muster/panes/screen"
)

func TestQueriesAreAnsweredWithNoClient(t *testing.T) {
	for query, want := range map[string]string{
		"\x1b[c":                            "\x1b[?62;22;52c",
		"\x1b[>c":                           "\x1b[>1;10;0c",
		"\x1b[>0q":                          "\x1bP>|muster\x1b\\",
		"\x1b[5n":                           "\x1b[0n",
		"\x1b[3;4H\x1b[6n\x1b[?6n":          "\x1b[3;4R\x1b[?3;4R",
		"\x1b[3;9r\x1b[?6h\x1b[6n":          "\x1b[1;1R",
		"\x1b[?2026$p\x1b[?7$p\x1b[?1016$p": "\x1b[?2026;2$y\x1b[?7;1$y\x1b[?1016;0$y",
		"\x1b[4h\x1b[4$p":                   "\x1b[4;1$y",
		"\x1b[?u\x1b[>5u\x1b[?u":            "\x1b[?0u\x1b[?5u",
		"\x1b[>4;2m\x1b[?4m":                "\x1b[>4;2m",
		"\x1b]10;?;?\a":                     "\x1b]10;rgb:e5e5/e5e5/e5e5\a\x1b]11;rgb:0000/0000/0000\a",
		"\x1b]4;1;?;110;?\x1b\\":            "\x1b]4;1;rgb:cdcd/0000/0000\x1b\\\x1b]4;110;rgb:8787/afaf/d7d7\x1b\\",
		"\x1b]7501;?\a\x1b]7501;?\x1b\\":    "\x1b]7501;?\a\x1b]7501;?\x1b\\",
		"\x1b[14t\x1b[16t\x1b[18t":          "\x1b[4;384;640t\x1b[6;16;8t\x1b[8;24;80t",
		"\x1b[?996n":                        "\x1b[?997;1n",
		"\x1b[1;31m\x1bP$qm\x1b\\":          "\x1bP1$r0;1;31m\x1b\\",
		"\x1bP+q544e\x1b\\":                 "\x1bP0+r\x1b\\",
		"\x1b]0;rm -rf\a\x1b[21t":           "",
		"\x1b]52;c;?\a":                     "",
	} {
		s := newScreen(80, 24, query)
		equal(t, fmt.Sprintf("%q", query), string(s.TakeReplies()), want)
		equal(t, "taken twice", len(s.TakeReplies()), 0)
	}
}

func TestAClientsPaletteIsReported(t *testing.T) {
	s := newScreen(80, 24)
	s.SetPalette(screen.Palette{Background: screen.RGB(1, 2, 3)})
	write(s, "\x1b]11;?\a\x1b[?2031h")
	light := screen.Palette{Background: screen.RGB(255, 255, 240)}
	s.SetPalette(light)
	s.SetPalette(light)
	equal(t, "replies", string(s.TakeReplies()), "\x1b]11;rgb:0101/0202/0303\a\x1b[?997;2n")
}

func report(fields string) string { return "\x1b]7501;" + fields + "\x1b\\" }

func TestEventsArriveInOrder(t *testing.T) {
	s := newScreen(80, 24, report("state=working")+"\a\a"+report("state=done")+"\x1b]133;D;0\a\x1b]2;a\u009bb\a\x1b]2;ab\a"+
		"\x1b]9;hello\a\x1b]9;4;3\a\x1b]777;notify;T;B\a\x1b]52;c;b2xk\a\x1b]52;c;bmV3\a")
	equal(t, "events", s.TakeEvents(), []screen.Event{
		{Kind: screen.EventStatus, Status: screen.Status{State: screen.StateWorking}},
		{Kind: screen.EventBell},
		{Kind: screen.EventStatus, Status: screen.Status{State: screen.StateDone}},
		{Kind: screen.EventPrompt, Mark: 'D', Text: "0"},
		{Kind: screen.EventTitle, Title: "ab"},
		{Kind: screen.EventNotification, Text: "hello"},
		{Kind: screen.EventNotification, Title: "T", Text: "B"},
		{Kind: screen.EventClipboard, Text: "new"},
	})
	equal(t, "taken twice", len(s.TakeEvents()), 0)
}

func TestAFloodOfTitlesLosesNoStatus(t *testing.T) {
	s := newScreen(80, 24, report("state=done"), strings.Repeat("\x1b]2;a\a\x1b]2;b\a", 1000))
	equal(t, "first event", s.TakeEvents()[0].Status.State, screen.StateDone)
}

func TestStatusRecords(t *testing.T) {
	idle := screen.Status{State: screen.StateIdle, App: "pi"}
	task := screen.Status{ID: "t", State: screen.StateWorking}
	for _, c := range []struct {
		name, output string
		want         []screen.Status
	}{
		{"every field", report("state=blocked:app=a:kind=auth:title=aGk=:msg=aGk"),
			[]screen.Status{{State: screen.StateBlocked, App: "a", Kind: "auth", Title: "hi", Message: "hi"}}},
		{"replaced whole", report("state=done"), []screen.Status{{State: screen.StateDone}}},
		{"unknown keys and bad pairs are skipped", report("x=1:junk:state=done:msg=!"), []screen.Status{{State: screen.StateDone}}},
		{"unknown state", report("state=asleep"), []screen.Status{idle}},
		{"control characters", report("state=done:msg=YQpi"), []screen.Status{idle}},
		{"too long", report("state=done:x=" + strings.Repeat("a", 4096)), []screen.Status{idle}},
		{"an id is a record of its own", report("state=working:id=t"), []screen.Status{idle, task}},
		{"clear by id", report("state=working:id=t") + report("state=clear:id=t"), []screen.Status{idle}},
		{"clear all", report("state=working:id=t") + report("state=clear"), []screen.Status{}},
		{"a shell prompt ends work", report("state=working:id=t") + report("state=blocked:id=u") + "\x1b]133;A\a", []screen.Status{idle}},
	} {
		equal(t, c.name, newScreen(80, 24, report("state=idle:app=pi"), c.output).Statuses(), c.want)
	}
}

func TestTheProgramsRecordOutlivesItsTasks(t *testing.T) {
	s := newScreen(80, 24, report("state=idle"))
	for id := range 1000 {
		write(s, report(fmt.Sprint("state=working:id=", id)))
	}
	equal(t, "first record", s.Statuses()[0], screen.Status{State: screen.StateIdle})
	s.ClearStatuses()
	equal(t, "records left", len(s.Statuses()), 0)
}
