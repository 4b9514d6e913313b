package wire

import (
	"math/bits"
	"sync"
)

// Buffers start small, because most clients are idle. For a long exchange they borrow a bulk buffer,
// or for a long packet one of twice or four times that, and so on: fresh memory costs more than the copying.
const (
	smallBuffer = 4 << 10
	bulkBuffer  = 256 << 10
	bufferSizes = 8
)

var buffers [bufferSizes]sync.Pool

func sizeClass(size int) int { return bits.Len(uint(max(size, 1)-1) / bulkBuffer) }

// borrowBuffer returns an empty buffer with room for size bytes.
func borrowBuffer(size int) []byte {
	class := sizeClass(size)
	if class >= bufferSizes {
		return make([]byte, 0, size)
	}
	if b, ok := buffers[class].Get().(*[]byte); ok {
		return (*b)[:0]
	}
	return make([]byte, 0, bulkBuffer<<class)
}

func returnBuffer(b []byte) {
	if class := sizeClass(cap(b)); class < bufferSizes && cap(b) == bulkBuffer<<class {
		buffers[class].Put(&b)
	}
}
