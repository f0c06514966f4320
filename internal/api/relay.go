package api

import (
	"encoding/json"
	"io"
)

// Relay carries one call from a client on another machine to a server on this
// one, as if made by the caller here. It returns when either side hangs up, and
// the two connections must then be closed.
func Relay(client, server io.ReadWriteCloser, as Caller) error {
	from := newStream(client)
	line, err := from.readLine(MaxRequest)
	if err != nil {
		return err
	}
	var call request
	if err := json.Unmarshal(line, &call); err != nil {
		return err
	}
	as.Agent, as.Call = call.Caller.Agent, call.Caller.Call
	call.Caller = as
	if err := json.NewEncoder(server).Encode(call); err != nil {
		return err
	}
	ended := make(chan error, 2)
	carry := func(to io.Writer, from io.Reader) {
		_, err := io.Copy(to, from)
		ended <- err
	}
	go carry(server, from.Reader)
	go carry(client, server)
	return <-ended
}
