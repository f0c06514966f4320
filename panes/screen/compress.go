package screen

import (
	"bytes"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// Compressing a row takes longer than emulating it. That is worth it for rows
// that stay, and not for a flood, whose rows are gone in milliseconds. So after
// a burst, full blocks are left loose until Compact.
const (
	burstBytes = 2 << 20
	// maxLooseBytes matters only to a scrollback of over 100,000 rows.
	maxLooseBytes = 32 << 20
)

// All screens share these, as each holds tables larger than a block. The options are valid, so neither can fail.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(64<<10), zstd.WithLowerEncoderMem(true), zstd.WithEncoderCRC(false))
		return encoder
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
		return decoder
	})
	compressBuffers = sync.Pool{New: func() any { return new([]byte) }}
)

// Loose reports whether a flood has left history that Compact would shrink.
func (s *Screen) Loose() bool { return s.history.loose > 0 }

// Compact compresses one block of what a flood left, in under a millisecond.
// Call it while Loose, once the flood is over.
func (s *Screen) Compact() {
	h := &s.history
	for i := len(h.sealed) - 1; i >= 0; i-- {
		if b := &h.sealed[i]; !b.compressed {
			h.count(*b, -1)
			b.compress()
			h.count(*b, +1)
			break
		}
	}
	h.expire()
	if h.loose == 0 {
		h.burst, h.cache = 0, openedBlock{}
	}
}

// worthCompressing decides for a block that has just filled.
func (h *history) worthCompressing(b block) bool {
	h.burst = min(h.burst+len(b.data), burstBytes)
	return h.burst < burstBytes || h.loose >= maxLooseBytes
}

// compress gives the block data of its own.
func (b *block) compress() {
	buffer := compressBuffers.Get().(*[]byte)
	defer compressBuffers.Put(buffer)
	*buffer = encoder().EncodeAll(b.data, (*buffer)[:0])
	b.data, b.compressed = bytes.Clone(*buffer), true
}

// expand returns the block's rows, in buffer or a larger one.
func (b *block) expand(buffer []byte) []byte {
	if !b.compressed {
		return append(buffer[:0], b.data...)
	}
	buffer, _ = decoder().DecodeAll(b.data, buffer[:0]) // it is given only what compress made
	return buffer
}
