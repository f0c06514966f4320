package scripted

import (
	"slices"
	"testing"
)

// inputsOf decodes text that arrives in pieces of a size, and joins the runs of typing.
func inputsOf(text []byte, size int) (inputs []Input) {
	var pending []byte
	for piece := range slices.Chunk(text, size) {
		pending = append(pending, piece...)
		for in, n := decode(pending); n > 0; in, n = decode(pending) {
			pending = pending[n:]
			if last := len(inputs) - 1; in.Key == Typed && last >= 0 && inputs[last].Key == Typed {
				inputs[last].Text += in.Text
			} else {
				inputs = append(inputs, in)
			}
		}
	}
	return inputs
}

func FuzzInputIsTheSameHoweverItIsCut(f *testing.F) {
	f.Add([]byte("\x1b[200~[muster t1] Read 한글\r\nthis \x1b[201~\r"), uint8(2))
	f.Add([]byte("yes\x7f\x1b[A\x1bOP\x1bx\x15\t\x04"), uint8(0))
	f.Fuzz(func(t *testing.T, text []byte, size uint8) {
		if whole, cut := inputsOf(text, len(text)+1), inputsOf(text, int(size)+1); !slices.Equal(whole, cut) {
			t.Fatalf("whole it is %+v, and cut %+v", whole, cut)
		}
	})
}
