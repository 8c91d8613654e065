// Package memory lends queries their large buffers and accounts for them.
//
// Fresh memory costs more in page faults and zeroing than most operators spend
// on using it, so buffers pass from query to query. A buffer has one holder:
// after Put, nothing may refer to it.
package memory

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/doric-db/doric/column"
)

// Plain lists the element types that hold no pointer, whose buffers are interchangeable.
type Plain interface {
	bool | byte | uint16 | uint32 | uint64 | int64 | float64 | column.Span | column.Int128
}

// Below this many bytes, allocating is as cheap as pooling.
const leastPooled = 1024

// pools has two classes for each power of two: 2^k and 1.5 * 2^k bytes.
var pools [128]sync.Pool

// classBelow returns the largest class that is no larger than size.
func classBelow(size int) int {
	k := bits.Len(uint(size)) - 1
	return 2*k + size>>(k-1)&1
}

func classSize(class int) int { return (2 + class&1) << (class/2 - 1) }

func sizeOf[T Plain]() int { return int(unsafe.Sizeof(*new(T))) }

// Get returns n elements that hold leftovers.
func Get[T Plain](n int) []T {
	size := n * sizeOf[T]()
	if size <= leastPooled {
		return make([]T, n)
	}
	class := classBelow(size-1) + 1
	start, _ := pools[class].Get().(unsafe.Pointer)
	if start == nil {
		start = unsafe.Pointer(unsafe.SliceData(make([]uint64, classSize(class)/8)))
	}
	return unsafe.Slice((*T)(start), classSize(class)/sizeOf[T]())[:n]
}

// Put gives up a buffer that came from Get, make or append, and sets *s to nil.
func Put[T Plain](s *[]T) {
	if size := cap(*s) * sizeOf[T](); size > leastPooled {
		pools[classBelow(size)].Put(unsafe.Pointer(unsafe.SliceData(*s)))
	}
	*s = nil
}

// Sized sets the length of *s to n and returns it. The contents are leftovers.
func Sized[T Plain](s *[]T, n int) []T {
	if n > cap(*s) {
		Put(s)
		*s = Get[T](n)
	}
	*s = (*s)[:n]
	return *s
}

// Zeroed is Sized with every element zero.
func Zeroed[T Plain](s *[]T, n int) []T {
	clear(Sized(s, n))
	return *s
}

// Reserve makes room in *s for n more elements.
func Reserve[T Plain](s *[]T, n int) {
	if len(*s)+n > cap(*s) {
		grown := append(Get[T](max(len(*s)+n, 2*cap(*s)))[:0], *s...)
		Put(s)
		*s = grown
	}
}

// Extend lengthens *s to at least n elements with zeros, and returns it.
func Extend[T Plain](s *[]T, n int) []T {
	if old := len(*s); old < n {
		Reserve(s, n-old)
		*s = (*s)[:n]
		clear((*s)[old:])
	}
	return *s
}

// Bit returns 1 for true and 0 for false, without a jump.
func Bit(flag bool) int {
	if flag {
		return 1
	}
	return 0
}
