package api

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"runtime/debug"
	"sync/atomic"
	"time"

	"muster/fault"
)

const (
	requestBound = 30 * time.Second
	restartHint  = "run `muster server restart`; it keeps every pane"
)

// Router serves calls. Register every operation before serving.
type Router struct {
	// Guarded tells agents and scripts from people. If it is nil, every caller is a person.
	Guarded func(Caller) bool
	// VetOptions, if set, may refuse any request that embeds Options, whatever its operation.
	VetOptions func(Caller, Options) error
	// Complete, if set, fills in what the server knows of a caller.
	Complete func(Caller) Caller
	// Admit, if set, may leave a call unserved, so that its caller tries again.
	// It is not asked about those that find, stop or replace a server.
	Admit func() bool

	routes map[string]route
	// guards holds a Guard of its operation's types for each name.
	guards map[string]any
	hushed atomic.Bool
}

// Hush ends calls that fail from now on with no answer. They fail because the
// server is handing over, so their callers should try the next one.
func (r *Router) Hush() { r.hushed.Store(true) }

type route struct {
	access     Access
	anyVersion bool
	// hasOptions is set if the request embeds Options.
	hasOptions bool
	serve      func(context.Context, request, *Stream)
}

// Handle registers the function that performs op.
func Handle[Req, Res any](r *Router, op Op[Req, Res], perform func(context.Context, Caller, Req) (Res, error)) {
	add(r, op, func(ctx context.Context, caller Caller, req Req, stream *Stream) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() {
			_, _ = io.Copy(io.Discard, stream)
			cancel()
		}()
		if res, err := pass(ctx, r, op, caller, req, func(req Req) (Res, error) { return perform(ctx, caller, req) }); err == nil || !r.hushed.Load() {
			respond(stream, res, err)
		}
	})
}

// HandleStream registers an operation that keeps its connection: after a
// successful response, the function that open returned runs until it is done.
func HandleStream[Req, Res any](r *Router, op Op[Req, Res], open func(context.Context, Caller, Req) (Res, func(*Stream), error)) {
	add(r, op, func(ctx context.Context, caller Caller, req Req, stream *Stream) {
		var follow func(*Stream)
		res, err := pass(ctx, r, op, caller, req, func(req Req) (res Res, err error) {
			res, follow, err = open(ctx, caller, req)
			return res, err
		})
		if respond(stream, res, err); err == nil && follow != nil {
			follow(stream)
		}
	})
}

// Guard stands before an operation, which happens only if it calls next.
type Guard[Req, Res any] func(ctx context.Context, caller Caller, req Req, next func(Req) (Res, error)) (Res, error)

// Intercept gives a Checked operation its one guard. It panics at any other use.
func Intercept[Req, Res any](r *Router, op Op[Req, Res], guard Guard[Req, Res]) {
	if op.Access != Checked || r.guards[op.Name] != nil {
		panic("api: " + op.Name + " is not declared Checked, or has a guard already")
	}
	if r.guards == nil {
		r.guards = map[string]any{}
	}
	r.guards[op.Name] = guard
}

// pass calls perform if the caller gets past the operation's access and guard.
func pass[Req, Res any](ctx context.Context, r *Router, op Op[Req, Res], caller Caller, req Req, perform func(Req) (Res, error)) (none Res, _ error) {
	if with, ok := any(req).(withOptions); ok && r.VetOptions != nil {
		if err := r.VetOptions(caller, with.options()); err != nil {
			return none, err
		}
	}
	if err := op.Access.refuses(caller, r.Guarded); err != nil {
		return none, err
	}
	if guard := r.guards[op.Name]; guard != nil {
		return guard.(Guard[Req, Res])(ctx, caller, req, perform)
	}
	return perform(req)
}

// Audit returns each routed operation's access, or an error if the router would not enforce one as declared.
func (r *Router) Audit() (map[string]Access, error) {
	all := map[string]Access{}
	for name, route := range r.routes {
		vetted := route.hasOptions && r.VetOptions != nil
		if route.access == Checked && r.guards[name] == nil && !vetted || route.access.who == person && r.Guarded == nil || route.access == Anyone && vetted {
			return nil, fault.New(fault.Internal, "a bug in muster: the guards of %s do not match its access, which is %s", name, route.access)
		}
		all[name] = route.access
	}
	return all, nil
}

func add[Req, Res any](r *Router, op Op[Req, Res], serve func(context.Context, Caller, Req, *Stream)) {
	if op.Access.who == "" {
		panic("api: " + op.Name + " does not declare who may call it")
	}
	if r.routes == nil {
		r.routes = map[string]route{}
	}
	_, hasOptions := any(new(Req)).(withOptions)
	r.routes[op.Name] = route{op.Access, op.AnyVersion, hasOptions, func(ctx context.Context, call request, stream *Stream) {
		var req Req
		if err := json.Unmarshal(call.Body, &req); err != nil {
			refuse(stream, fault.New(fault.Usage, "malformed %s request: %w", op.Name, err))
			return
		}
		if r.Complete != nil {
			call.Caller = r.Complete(call.Caller)
		}
		serve(ctx, call.Caller, req, stream)
	}}
}

type withOptions interface{ options() Options }

func (o Options) options() Options { return o }

// Serve answers the one call on a connection, and closes it.
func (r *Router) Serve(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	stream := newStream(conn)
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("panic in a call", "cause", cause, "stack", string(debug.Stack()))
			refuse(stream, fault.New(fault.Internal, "a bug in muster: %v", cause).WithHint("report it, with the server's log"))
		}
	}()

	_ = conn.SetReadDeadline(time.Now().Add(requestBound))
	line, err := stream.readLine(MaxRequest)
	_ = conn.SetReadDeadline(time.Time{})
	var call request
	if err == nil {
		if err = json.Unmarshal(line, &call); err != nil {
			err = fault.New(fault.Usage, "malformed request: %w", err)
		}
	}
	route, known := r.routes[call.Op]
	if known && !route.anyVersion && r.Admit != nil && !r.Admit() || json.NewEncoder(stream).Encode(greeting{Version}) != nil {
		return
	}
	switch {
	case err != nil:
		refuse(stream, err)
	case call.Version != Version && !route.anyVersion:
		refuse(stream, fault.New(Incompatible, "the server speaks version %d of the API, and this client version %d", Version, call.Version).WithHint(restartHint))
	case !known:
		refuse(stream, fault.New(Incompatible, "the server has no operation %q", call.Op).WithHint(restartHint))
	default:
		route.serve(ctx, call, stream)
	}
}

func refuse(stream *Stream, err error) { respond[*None](stream, nil, err) }

// respond ignores a failed write: the caller has left, and nobody else is owed the answer.
func respond[Res any](stream *Stream, res Res, err error) {
	if err != nil {
		_ = json.NewEncoder(stream).Encode(response[*None]{Error: fault.From(err)})
		return
	}
	var text string
	if b, ok := any(&res).(bulky); ok {
		text, *b.bulk() = *b.bulk(), ""
	}
	if json.NewEncoder(stream).Encode(response[Res]{Result: res, Bulk: int64(len(text))}) == nil && text != "" {
		_, _ = io.WriteString(stream, text)
	}
}
