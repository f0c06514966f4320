package work

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"muster/collect"
	"muster/detect"
	"muster/dispatch"
	"muster/fault"
	"muster/internal/store/record"
	"muster/internal/work/briefing"
	"muster/internal/work/charter"
	"muster/roles"
	"muster/worktree"
)

// nextTurn writes the briefing for a new turn. No earlier result counts for it.
func (s *session) nextTurn(ctx context.Context, message string) error {
	b, err := s.Briefs.Briefing(s.task, s.trees.of(s.task), s.run.Role, s.run.ID, s.settings)
	if err := cmp.Or(err, s.Briefs.Attach(s.task, s.trees.of(s.task))); err != nil {
		return err
	}
	tree, o := s.trees.of(s.task), s.job.get()
	b.Context, b.Message, b.Folder = strings.TrimSpace(b.Context+"\n\n"+s.context), message, folderWithin(o.Dir)
	b.Attended, b.NeedsVerdict = o.Options.Attended, s.needsVerdict
	b.Limits = limitsOf(s.Site.AgentMode(s.permissions(), s.settings, s.batch.env))
	text, err := b.Text()
	if err != nil {
		return err
	}
	turn, err := collect.NextTurn(ctx, s.repo, tree.Branch, s.run.ID, s.run.Turn)
	if err != nil {
		return err
	}
	s.run.Turn = turn
	s.run.Commit, s.run.Summary, s.run.Body, s.run.Verdict, s.run.Denied = "", "", "", "", nil
	ticket := collect.Ticket{
		Run: s.run.ID, Role: s.run.Role, Turn: s.run.Turn, NeedsVerdict: s.needsVerdict,
		ChangesNothing: b.ChangesNothing(), Powers: charter.PowersOf(s.run.Role),
	}
	if _, err := collect.WriteBrief(tree, ticket, text); err != nil {
		return err
	}
	return s.save()
}

func (s *session) briefPath() string { return collect.BriefPath(s.trees.of(s.task), s.run.ID) }

// refusalLook is how soon a refused briefing is offered again. What was in its way,
// such as a composer in mid-repaint, may pass with no change of state.
const refusalLook = 250 * time.Millisecond

// deliver sends the agent to its briefing, once, and returns the turn that began.
// It waits for a person who is at the keyboard, and for a turn that they started.
func (s *session) deliver(ctx context.Context) (string, error) {
	asked := briefing.Asked(s.task, s.run.Role, s.needsVerdict)
	if s.run.Delivered > 0 {
		asked = strings.TrimPrefix(s.message, carryOn)
	}
	s.limits.look = refusalLook
	defer func() { s.limits.look = 0 }()
	var turn dispatch.Turn
	var err error
	at, stopped := s.await(ctx, 0, func(dispatch.Snapshot) bool {
		text := roles.Prompt(s.briefPath(), s.run.Delivered+1, asked, s.agent.Fits)
		turn, err = s.agent.Prompt(ctx, dispatch.Prompt{Text: text, ID: s.promptID()})
		if fault.Is(err, dispatch.Busy) {
			s.agent.LeaveBackground() // a turn of its own, or a person's, may have left a server running
		}
		if fault.Is(err, dispatch.InputBusy) && !s.member.Held() {
			s.call(draft, "there is unsent text in its composer")
		}
		return !fault.Is(err, dispatch.InputBusy) && !fault.Is(err, dispatch.Busy) &&
			!fault.Is(err, dispatch.Blocked) && !fault.Is(err, dispatch.NotReady)
	})
	if stopped != nil {
		return "", stopped
	}
	if at.State.Status == detect.Exited && turn.ID == "" {
		return "", s.exited(ctx)
	}
	if err != nil {
		return "", err
	}
	s.call("", "")
	s.doing("%s is working", s.run.Agent)
	if s.run.Delivered < s.run.Turn {
		s.run.Delivered = s.run.Turn
		s.tell(record.EventRunStarted, "%s (%s, run %s) has its briefing", s.run.Agent, s.run.Role, s.run.ID)
	}
	s.noteSession()
	s.job.mu.Lock()
	s.job.briefed = true
	s.job.mu.Unlock()
	return turn.ID, s.save()
}

// folderWithin is dir relative to the top of its checkout, or "" at the top.
func folderWithin(dir string) string {
	top, topErr := worktree.Top(dir)
	dir, dirErr := filepath.EvalSymlinks(dir)
	if topErr != nil || dirErr != nil {
		return ""
	}
	return strings.TrimPrefix(strings.TrimPrefix(dir, top), "/")
}
