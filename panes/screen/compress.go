package screen

import (
	"sync"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
)

// zstd stores text in 30% less than S2 does, and takes 2.5 times as long. That
// is worth it for rows that stay, and not for a flood, whose rows are gone in
// milliseconds. So a history may give zstd a burst, and after that only as
// much as a busy program prints.
const (
	tightBurst = 2 << 20   // bytes
	tightRate  = 256 << 10 // bytes a second
)

// allowance is the time by which all that zstd has been given is paid for.
type allowance struct{ paid time.Time }

func (a *allowance) take(size int, now time.Time) bool {
	paid := a.paid
	if paid.Before(now) {
		paid = now
	}
	if paid = paid.Add(time.Duration(size) * time.Second / tightRate); paid.Sub(now) > tightBurst*time.Second/tightRate {
		return false
	}
	a.paid = paid
	return true
}

// All screens share these, as each holds tables larger than a block. The options are valid, so neither can fail.
var (
	tightEncoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(64<<10), zstd.WithLowerEncoderMem(true), zstd.WithEncoderCRC(false))
		return encoder
	})
	tightDecoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
		return decoder
	})
)

// compress overwrites buffer, or returns a larger one.
func compress(buffer, data []byte, tight bool) []byte {
	if tight {
		return tightEncoder().EncodeAll(data, buffer[:0])
	}
	return s2.Encode(buffer[:cap(buffer)], data)
}

// expand undoes compress. It is given nothing else, so it cannot fail.
func expand(buffer, data []byte, tight bool) []byte {
	if tight {
		buffer, _ = tightDecoder().DecodeAll(data, buffer[:0])
	} else {
		buffer, _ = s2.Decode(buffer[:cap(buffer)], data)
	}
	return buffer
}
