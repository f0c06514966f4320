package screen

import "strconv"

// unfinished returns input that takes a new parser to the state of this one.
func (p *parser) unfinished() []byte {
	switch p.state {
	case inGround:
		return nil
	case inRune:
		return p.partial
	case inString, inStringEscape:
		return p.unfinishedString()
	}
	input := []byte{esc}
	if p.state == inCSI {
		input = p.appendUnfinishedCSI(input)
	}
	if p.invalid {
		return append(input, "  "...)
	}
	if p.intermediate != 0 {
		input = append(input, p.intermediate)
	}
	return input
}

func (p *parser) appendUnfinishedCSI(input []byte) []byte {
	input = append(input, '[')
	if p.private != 0 {
		input = append(input, p.private)
	}
	if !p.params.begun {
		return input
	}
	for i, value := range p.params.all() {
		if i > 0 {
			input = append(input, ";:"[p.params.colons>>i&1])
		}
		input = strconv.AppendUint(input, uint64(value), 10)
	}
	return input
}

func (p *parser) unfinishedString() []byte {
	input := []byte{esc, p.introducer}
	if p.invalid {
		input = append(input, '-') // names no command
	} else {
		input = append(input, p.text...)
	}
	if p.state == inStringEscape {
		input = append(input, esc)
	}
	return input
}
