package api

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"muster/fault"
)

const (
	// reconnectBound covers a crashed server's restart, or an upgrade.
	reconnectBound = 20 * time.Second
	reconnectPause = 20 * time.Millisecond
	// soundService is how long a server must work on a call for its death to count as a new outage.
	soundService  = time.Second
	greetingBound = 30 * time.Second
	// maxDrops ends a wait whose link never stays up.
	maxDrops = 50
)

// Client makes calls on behalf of one caller.
type Client struct {
	Dial   func(context.Context) (net.Conn, error)
	Caller Caller
}

// Op is one operation, with the types of its request and result.
type Op[Req, Res any] struct {
	Name string
	// Access says who may call it, and is required.
	Access Access
	// Repeatable operations are sent again if the server dies during the call.
	Repeatable bool
	// AnyVersion operations never change, so that a new client can find and replace an old server.
	AnyVersion bool
}

// ErrLinkLost marks a connection that failed somewhere short of the server,
// which may therefore have taken the request even though no greeting came.
var ErrLinkLost = errors.New("the link was lost")

var errNotServed = errors.New("the connection ended before the server took the request")

// Call performs the operation.
func (op Op[Req, Res]) Call(ctx context.Context, c *Client, req Req) (Res, error) {
	res, stream, err := op.Open(ctx, c, req)
	if err == nil {
		stream.Close()
	}
	return res, err
}

// Open performs the operation and keeps its connection, which the caller closes.
func (op Op[Req, Res]) Open(ctx context.Context, c *Client, req Req) (res Res, _ *Stream, _ error) {
	var unservedSince time.Time
	allowed, caller := allowanceOf(&req), c.Caller
	caller.Call = rand.Text()
	for drops := 0; ; {
		conn, err := c.Dial(ctx)
		if err != nil {
			return res, nil, err
		}
		stream := newStream(conn)
		attempt, cancel := allowed.attempt(ctx, op.Name)
		reply, err := op.exchange(attempt, conn, stream, caller, req)
		overdue := context.Cause(attempt)
		cancel()
		if err == nil && reply.Error == nil {
			return reply.Result, stream, nil
		}
		conn.Close()
		switch {
		case err == nil:
			return res, nil, reply.Error
		case ctx.Err() != nil:
			return res, nil, ctx.Err()
		case overdue != nil:
			return res, nil, overdue
		case errors.Is(err, ErrLinkLost):
			if drops++; !op.Repeatable || drops > maxDrops {
				return res, nil, fault.New(Disconnected, "the link dropped during %s, which may or may not have happened", op.Name).
					WithHint("look at the state before you try again")
			}
		case !errors.Is(err, errNotServed) && !op.Repeatable:
			return res, nil, fault.New(Disconnected, "the server went away during %s, which may or may not have happened", op.Name).
				WithHint("look at the state before you try again")
		case unservedSince.IsZero(), reply.served >= soundService:
			unservedSince = time.Now()
		case time.Since(unservedSince) > reconnectBound:
			return res, nil, fault.New(Disconnected, "the server does not answer: %w", err).WithHint("run `muster doctor`").Temporary()
		}
		time.Sleep(reconnectPause)
	}
}

func (op Op[Req, Res]) encode(caller Caller, req Req) ([]byte, error) {
	body, err := json.Marshal(req)
	if err != nil {
		return nil, err
	}
	line, err := json.Marshal(request{Version: Version, Op: op.Name, Caller: caller, Body: body})
	if len(line) >= MaxRequest {
		return nil, requestTooLarge()
	}
	return append(line, '\n'), err
}

type reply[Res any] struct {
	response[Res]
	// served is how long the server worked on the call.
	served time.Duration
}

func (op Op[Req, Res]) exchange(ctx context.Context, conn net.Conn, stream *Stream, caller Caller, req Req) (r reply[Res], _ error) {
	line, err := op.encode(caller, req)
	if err != nil {
		r.Error = fault.From(err)
		return r, nil
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	_ = conn.SetDeadline(time.Now().Add(greetingBound))
	if _, err := conn.Write(line); err != nil {
		return r, errors.Join(errNotServed, err)
	}
	if _, err := stream.readLine(MaxRequest); err != nil {
		return r, errors.Join(errNotServed, err)
	}
	_ = conn.SetDeadline(time.Time{})
	began := time.Now()
	answer, err := stream.ReadBytes('\n')
	r.served = time.Since(began)
	if err != nil {
		return r, err
	}
	// Decoding is most of a long listing's time, and this takes a third of the standard library's.
	if err := fastjson.Unmarshal(answer, &r.response); err != nil {
		r.Error = fault.New(Incompatible, "the server's answer cannot be read: %w", err).WithHint(restartHint)
	} else if b, ok := any(&r.Result).(bulky); ok {
		var text strings.Builder
		text.Grow(int(min(max(r.Bulk, 0), MaxRequest)))
		_, err = io.CopyN(&text, stream, r.Bulk)
		*b.bulk() = text.String()
		return r, err
	}
	return r, nil
}
