// Package mcp offers the API to agents as three Model Context Protocol tools.
// It decides nothing. Every byte that it sends is paid for in tokens, so the
// schemas are terse, lists are cut, and a write returns little more than an id.
package mcp

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"io"
	"runtime/debug"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"muster/fault"
	"muster/internal/api"
)

var (
	//go:embed tools.json
	toolList []byte
	//go:embed playbook.md
	playbook string
)

// Config is what the tools need.
type Config struct {
	// Client reaches the project's server, or says why there can be none.
	Client func() (*api.Client, error)
	// Dashboard prints a URL on its first line, and serves until it is signalled.
	Dashboard Program
}

// Serve answers one client until its input ends.
func Serve(ctx context.Context, config Config, in io.Reader, out io.Writer) error {
	var tools []*sdk.Tool
	if err := json.Unmarshal(toolList, &tools); err != nil {
		return err
	}
	web := &dashboard{program: config.Dashboard}
	defer web.stop()
	handlers := map[string]sdk.ToolHandler{
		"read":   handler(config, read),
		"manage": handler(config, manage),
		"runs":   handler(config, runner{web}.run),
	}
	identity := &sdk.Implementation{Name: "muster"}
	if build, known := debug.ReadBuildInfo(); known {
		identity.Version = build.Main.Version
	}
	server := sdk.NewServer(identity, nil)
	for _, tool := range tools {
		server.AddTool(tool, handlers[tool.Name])
	}
	return server.Run(ctx, tolerant(in, out))
}

func handler[Args any](config Config, perform func(context.Context, *api.Client, Args) (reply, error)) sdk.ToolHandler {
	return func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		var args Args
		var answer reply
		client, err := config.Client()
		if err == nil {
			err = decode(req.Params.Arguments, &args)
		}
		if err == nil {
			client.Caller.Agent = true
			answer, err = perform(ctx, client, args)
		}
		if err != nil {
			answer = failed(err)
		}
		// Text alone: clients that show structured content too would charge for it twice.
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: answer.String()}}, IsError: err != nil}, nil
	}
}

func decode[Args any](text json.RawMessage, args *Args) error {
	if len(text) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(args); err != nil {
		return usage("bad arguments: %v", err)
	}
	return nil
}

func usage(format string, args ...any) error {
	return fault.New(fault.Usage, format, args...).WithHint("the help view says what each action takes")
}
