package mockmodel

import "net/http"

// messages is a response of Anthropic's Messages API.
type messages struct {
	events
	said string
}

func (m *messages) message(content []object, stop *string, outputTokens int) object {
	return object{
		"id": "msg_" + m.id, "type": "message", "role": "assistant", "model": m.model, "content": content, "stop_reason": stop,
		"usage": object{"input_tokens": InputTokens, "output_tokens": outputTokens},
	}
}

func (m *messages) start() { m.send("message_start", object{"message": m.message([]object{}, nil, 1)}) }

func (m *messages) text(delta string) {
	if m.said == "" {
		m.start()
		m.send("content_block_start", object{"index": 0, "content_block": object{"type": "text", "text": ""}})
	}
	m.said += delta
	m.send("content_block_delta", object{"index": 0, "delta": object{"type": "text_delta", "text": delta}})
}

func (m *messages) end(c *call) {
	var content []object
	stop := "end_turn"
	if m.said == "" {
		m.start()
	} else {
		m.send("content_block_stop", object{"index": 0})
		content = append(content, object{"type": "text", "text": m.said})
	}
	if c != nil {
		index, block := len(content), object{"type": "tool_use", "id": c.id, "name": c.tool, "input": object{}}
		m.send("content_block_start", object{"index": index, "content_block": block})
		m.send("content_block_delta", object{"index": index, "delta": object{"type": "input_json_delta", "partial_json": encode(c.input)}})
		m.send("content_block_stop", object{"index": index})
		block["input"] = c.input
		content, stop = append(content, block), "tool_use"
	}
	m.send("message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": OutputTokens}})
	m.send("message_stop", object{})
	if !m.stream { // claude falls back to this after a stream fails
		writeJSON(m.w, http.StatusOK, m.message(content, &stop, OutputTokens))
	}
}

// responses is a response of OpenAI's Responses API.
type responses struct {
	events
	said string
}

func (r *responses) message(content ...object) object {
	return object{"type": "message", "role": "assistant", "id": "msg_" + r.id, "content": append([]object{}, content...)}
}

func (r *responses) start() {
	r.send("response.created", object{"response": object{"id": "resp_" + r.id}})
}

func (r *responses) text(delta string) {
	if r.said == "" {
		r.start()
		r.send("response.output_item.added", object{"output_index": 0, "item": r.message()})
	}
	r.said += delta
	r.send("response.output_text.delta", object{"item_id": "msg_" + r.id, "output_index": 0, "content_index": 0, "delta": delta})
}

func (r *responses) end(c *call) {
	index := 0
	if r.said == "" {
		r.start()
	} else {
		r.send("response.output_item.done", object{"output_index": 0, "item": r.message(object{"type": "output_text", "text": r.said})})
		index++
	}
	if c != nil {
		item := object{"id": "fc_" + r.id, "call_id": c.id, "name": c.tool}
		if c.patch != "" {
			item["type"], item["input"] = "custom_tool_call", c.patch
		} else {
			item["type"], item["arguments"] = "function_call", encode(c.input)
		}
		r.send("response.output_item.added", object{"output_index": index, "item": item})
		r.send("response.output_item.done", object{"output_index": index, "item": item})
	}
	r.send("response.completed", object{"response": object{"id": "resp_" + r.id, "usage": object{
		"input_tokens": InputTokens, "input_tokens_details": object{"cached_tokens": 0},
		"output_tokens": OutputTokens, "output_tokens_details": object{"reasoning_tokens": 0},
		"total_tokens": InputTokens + OutputTokens,
	}}})
}
