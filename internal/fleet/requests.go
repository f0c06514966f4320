package fleet

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/backlog"
	"muster/roles"
)

// Codes for the queue.
const (
	RequestNotFound fault.Code = "prompt_not_found"
	RequestStarted  fault.Code = "prompt_started"
)

// Limits on the queue.
const (
	MaxRequests    = 200
	MaxAttachments = 10
	MaxAttachment  = 20 << 20
)

// AddRequest queues a person's request.
func (f *Fleet) AddRequest(ctx context.Context, caller api.Caller, req api.NewRequest) (result api.RequestResult, _ error) {
	view, err := f.steer(ctx, caller, func(now time.Time) (err error) {
		req.Role, req.Text = cmp.Or(req.Role, roles.Director), strings.TrimSpace(req.Text)
		_, noRole := f.policy.role(req.Role)
		if _, bad := backlog.FromText(req.Text); bad != nil || noRole != nil {
			return cmp.Or(bad, noRole)
		}
		if len(f.state.Requests) >= MaxRequests {
			return fault.New(fault.TooLarge, "the queue is full, with %d prompts", MaxRequests).WithHint("start the fleet, or cancel some with `muster prompt --cancel ID`")
		}
		if req.Attach, err = f.keep(fmt.Sprintf("p%d", f.state.LastRequest+1), req.Attach); err == nil {
			result.Request = f.state.Enqueue(req, now)
		}
		return err
	})
	result.Fleet = view.State
	return result, err
}

// keep copies attachments, so that the run gets them as they were, and returns the copies' paths.
func (f *Fleet) keep(request string, paths []string) (copies []string, _ error) {
	if len(paths) > MaxAttachments {
		return nil, fault.New(fault.TooLarge, "%d files are attached, and the limit is %d", len(paths), MaxAttachments).WithHint("attach fewer")
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return nil, fault.New(fault.Usage, "%s is not a file", path).WithHint("attach a file that exists")
		} else if info.Size() > MaxAttachment {
			return nil, fault.New(fault.TooLarge, "%s has %d bytes, and the limit is %d MiB", path, info.Size(), MaxAttachment>>20).WithHint("attach a smaller file")
		}
	}
	for i, path := range paths {
		name := fmt.Sprintf("%s-%d-%s", request, i+1, regexp.MustCompile(`[^\pL\pN._-]+`).ReplaceAllString(filepath.Base(path), "_"))
		copies = append(copies, filepath.Join(f.engine.Briefs.Attachments, name))
		content, err := os.ReadFile(path)
		if err := cmp.Or(err, os.MkdirAll(f.engine.Briefs.Attachments, 0o700)); err != nil {
			return nil, err
		}
		if err := os.WriteFile(copies[i], content, 0o600); err != nil {
			return nil, err
		}
	}
	return copies, nil
}

// changeRequest lets change have a request that is in the queue.
func (f *Fleet) changeRequest(ctx context.Context, caller api.Caller, id string, change func(*api.Request) error) (result api.RequestResult, _ error) {
	view, err := f.steer(ctx, caller, func(time.Time) error {
		id = "p" + strings.TrimPrefix(id, "p")
		request := f.state.Request(id)
		if request == nil {
			return fault.New(RequestNotFound, "there is no prompt %s in the queue", id).WithHint("`muster prompt --list` shows them")
		}
		result.Request = *request
		return change(request)
	})
	if i := slices.IndexFunc(view.Requests, func(r api.Request) bool { return r.ID == id }); i >= 0 {
		result.Request = view.Requests[i]
	}
	result.Fleet = view.State
	return result, err
}

// EditRequest replaces the text of a request that has not begun.
func (f *Fleet) EditRequest(ctx context.Context, caller api.Caller, req api.RequestEditRequest) (api.RequestResult, error) {
	return f.changeRequest(ctx, caller, req.ID, func(request *api.Request) error {
		if request.Task != "" {
			return fault.New(RequestStarted, "prompt %s has begun, as task %s", request.ID, request.Task).WithHint("cancel it, or queue another")
		}
		_, err := backlog.FromText(req.Text)
		if err == nil {
			request.Text = strings.TrimSpace(req.Text)
		}
		return err
	})
}

// CancelRequest takes a request out of the queue. If it has begun, its run is stopped and its branch stays.
func (f *Fleet) CancelRequest(ctx context.Context, caller api.Caller, id api.ID) (api.RequestResult, error) {
	return f.changeRequest(ctx, caller, id.ID, func(request *api.Request) error {
		if request.Task != "" {
			_, err := f.engine.Discard(ctx, caller, api.ID{ID: request.Task})
			if err == nil {
				f.state.Drop(request.Task)
			}
			return err
		}
		for _, path := range request.Attach {
			_ = os.Remove(path) // a copy that stays is never used
		}
		f.state.Dequeue(request.ID)
		return nil
	})
}
