package sandbox

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"muster/fault"
)

// Output is what a command printed, and its exit status.
type Output struct {
	Stdout, Stderr string
	Status         int

	tb   testing.TB
	args []string
}

func (o Output) String() string {
	return fmt.Sprintf("%.200q exited %d\nstdout: %s\nstderr: %s", o.args, o.Status, o.Stdout, o.Stderr)
}

// OK ends the test unless the command succeeded.
func (o Output) OK() Output {
	o.tb.Helper()
	return o.Exits(0)
}

// Exits ends the test unless the command had the exit status.
func (o Output) Exits(status int) Output {
	o.tb.Helper()
	if o.Status != status {
		o.tb.Fatalf("want exit status %d: %s", status, o)
	}
	return o
}

// Fails ends the test unless the command failed with the code.
func (o Output) Fails(code fault.Code) fault.Error {
	o.tb.Helper()
	var envelope struct{ Error fault.Error }
	if err := json.Unmarshal([]byte(lastLine(o.Stderr)), &envelope); err != nil || o.Status == 0 || envelope.Error.Code != code {
		o.tb.Fatalf("want the error %s: %s", code, o)
	}
	return envelope.Error
}

// Field returns a value in the result by a path such as "runs.0.outcome". See [Scripts] for paths.
func (o Output) Field(path string) string {
	o.tb.Helper()
	value, err := field(o.Stdout, "result."+path)
	if err != nil {
		o.tb.Fatalf("%v: %s", err, o)
	}
	return value
}

// Result decodes the {"result": …} that a command printed, whatever its exit status.
func Result[T any](o Output) T {
	o.tb.Helper()
	var envelope struct{ Result *T }
	if err := json.Unmarshal([]byte(o.Stdout), &envelope); err != nil || envelope.Result == nil {
		o.tb.Fatalf("want a result (%v): %s", err, o)
	}
	return *envelope.Result
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// field returns a string's text, or any other value's JSON.
func field(document, path string) (string, error) {
	value := json.RawMessage(document)
	for key := range strings.SplitSeq(path, ".") {
		var (
			members  map[string]json.RawMessage
			elements []json.RawMessage
		)
		index, notIndex := strconv.Atoi(key)
		isList := json.Unmarshal(value, &elements) == nil
		switch {
		case isList && key == "length":
			value = json.RawMessage(strconv.Itoa(len(elements)))
		case isList && notIndex == nil && index >= 0 && index < len(elements):
			value = elements[index]
		case json.Unmarshal(value, &members) == nil && members[key] != nil:
			value = members[key]
		default:
			return "", fmt.Errorf("no %q on the way to %s", key, path)
		}
	}
	text := string(value)
	_ = json.Unmarshal(value, &text) // anything but a string leaves text as it is
	return text, nil
}
