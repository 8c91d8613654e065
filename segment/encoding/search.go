package encoding

import (
	"math/bits"
	"sort"

	"github.com/doric-db/doric/column/simd"
)

// Search is ascending keys to look for in a page whose values ascend, and are integers and not NULL.
type Search struct {
	Page *Page
	Keys []int64
	// Found takes the row that holds each key, or -1.
	Found []int32
}

// Search runs some searches. With an error it says which failed, and none has a result. A search is mostly
// cache misses, each found from the one before; taking all through each step together overlaps them.
func (d *Decoder) Search(searches []Search) (failed int, err error) {
	for _, s := range searches {
		if values := &s.Page.values; s.byAnchors() {
			simd.Prefetch(values.table)
			simd.Prefetch(values.inner)
			simd.Prefetch(&values.inner.rows)
		}
	}
	for _, s := range searches {
		if anchors := s.Page.values.table; s.byAnchors() && anchors.width > 0 {
			const cacheLine = 64
			for at := 0; at < anchors.len()*int(anchors.width)/8; at += cacheLine {
				simd.Prefetch(&anchors.bits[at])
			}
		}
	}
	for i, s := range searches {
		if s.byAnchors() {
			d.findAnchors(s)
		}
		if err := d.finish(); err != nil {
			return i, err
		}
	}
	for i, s := range searches {
		if s.byAnchors() {
			d.searchFromAnchors(s)
		} else {
			d.searchValues(s)
		}
		if err := d.finish(); err != nil {
			return i, err
		}
	}
	return 0, nil
}

// dense reports whether the keys are so many that the whole page is best decoded.
func (s *Search) dense() bool     { return len(s.Keys)*randomCost[delta] > s.Page.values.len() }
func (s *Search) byAnchors() bool { return s.Page.values.encoding == delta && !s.dense() }

func (d *Decoder) searchValues(s Search) {
	defer d.release(d.used)
	values := &s.Page.values
	var all []int64
	if s.dense() {
		all = decoded[int64](d, values)
	}
	at := 0
	for i, key := range s.Keys {
		var exact bool
		if all != nil {
			at, exact = seek(all, at, key)
		} else {
			at = sort.Search(values.len(), func(i int) bool { return d.at(values, i) >= key })
			exact = at < values.len() && d.at(values, at) == key
		}
		if s.Found[i] = -1; exact {
			s.Found[i] = int32(at)
		}
	}
}

// seek finds key in values, at or after position from and probably near it.
func seek(values []int64, from int, key int64) (int, bool) {
	const stride = 16
	for from+stride < len(values) && values[from+stride] <= key {
		from += stride
	}
	for from < len(values) && values[from] < key {
		from++
	}
	return from, from < len(values) && values[from] == key
}

// findAnchors sets Found to the last anchor that is not above each key, or the first, and prefetches its deltas.
func (d *Decoder) findAnchors(s Search) {
	defer d.release(d.used)
	anchors, deltas := decoded[int64](d, s.Page.values.table), s.Page.values.inner
	for i, key := range s.Keys {
		at := 0
		for n := len(anchors); n > 1; n -= n / 2 {
			var above int // Arithmetic, where a branch would be mispredicted every other time.
			if anchors[at+n/2] > key {
				above = 1
			}
			at += n / 2 & (above - 1)
		}
		s.Found[i] = int32(at)
		deltas.prefetch(at * anchorStride)
		deltas.prefetch(min((at+1)*anchorStride, deltas.len()) - 1)
	}
}

func (d *Decoder) searchFromAnchors(s Search) {
	values := &s.Page.values
	for i, key := range s.Keys {
		anchor := int(s.Found[i])
		first := d.at(values.table, anchor)
		group := d.deltasFrom(values, anchor)
		simd.PrefixSums(group, first-group[0])
		var equal [1]uint64
		simd.MatchInts(equal[:], group, key, key)
		if s.Found[i] = -1; equal[0] != 0 {
			s.Found[i] = int32(anchor*anchorStride + bits.TrailingZeros64(equal[0]))
		}
	}
}
