package encoding

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

const (
	// minSymbolText is the least text that repays the time to learn symbols and the room to store them.
	minSymbolText = 32 << 10
	maxSample     = 48 << 10
	checkSample   = 8 << 10
	learnRounds   = 10
)

// Symbols is a table of up to 255 short strings, each of which text may replace by one byte (FSST).
type Symbols struct {
	list       []simd.Symbol
	frontCoded bool    // They are for what front coding leaves.
	ratio      float64 // The size of the codes over that of the text, when learnt.
	basis      int     // The size of the sample that taught them.
}

// Append appends the table: a count, then each symbol's length and bytes. A nil table has no symbols.
func (s *Symbols) Append(dst []byte) []byte {
	if s == nil {
		return append(dst, 0)
	}
	dst = AppendCount(dst, len(s.list))
	for _, symbol := range s.list {
		end := len(dst) + 1 + symbol.Length
		dst = binary.LittleEndian.AppendUint64(append(dst, byte(symbol.Length)), symbol.Bytes)[:end]
	}
	return dst
}

// ParseSymbols reads what Symbols.Append wrote. It returns nil if there are no symbols.
func ParseSymbols(in *Input) *simd.SymbolTable {
	count := in.Count(simd.MaxSymbols)
	if count == 0 {
		return nil
	}
	table := new(simd.SymbolTable)
	for code := range count {
		symbol := in.Bytes(in.Count(8))
		table.Set(code, simd.Symbol{Bytes: simd.PackedAt(symbol, 0, 64), Length: len(symbol)})
	}
	return table
}

func (e *Encoder) finderFor(s *Symbols) *simd.SymbolFinder {
	if e.finder == nil {
		e.finder = new(simd.SymbolFinder)
	}
	if e.finding != s {
		e.finding = s
		e.finder.Reset(s.list)
	}
	return e.finder
}

// Learn returns symbols for the given strings, whose lengths add up to size, or nil if they are too few.
// It returns known, which may be nil, if that still serves about as well as it did.
func (e *Encoder) Learn(data []byte, spans []column.Span, size int, known *Symbols) *Symbols {
	if size < minSymbolText || e.Light {
		return nil
	}
	basis, front := min(size/8, maxSample), sharesStarts(data, spans)
	if known != nil && basis <= 2*known.basis && front == known.frontCoded &&
		e.ratio(known, e.sampleText(data, spans, front, checkSample)) < 1.06*known.ratio {
		return known
	}
	sample, s := e.sampleText(data, spans, front, basis), new(Symbols)
	for round := range learnRounds {
		part := sample
		if round < learnRounds/2 { // Early rounds only need to find the common pairs.
			part = sample[:len(sample)/3]
		}
		s = e.improve(s, part, round < learnRounds-1)
	}
	s.frontCoded, s.basis, s.ratio = front, basis, e.ratio(s, e.sampleText(data, spans, front, checkSample))
	return s
}

// sampleText joins about want bytes from pieces spread over the strings, with slack after them.
func (e *Encoder) sampleText(data []byte, spans []column.Span, front bool, want int) []byte {
	const piece = 256
	pieces, text := max(1, want/piece), e.text[:0]
	for i := range pieces {
		// A stride coprime to the count makes any part of the sample cover all the strings.
		row, end := i*7919%pieces*len(spans)/pieces, len(text)+piece
		for ; row < len(spans) && len(text) < end; row++ {
			s := data[spans[row].Start:spans[row].End]
			if front {
				s = s[sharedStart(data, spans, row):]
			}
			if len(s) > piece {
				s = s[i*7919*piece%(len(s)-piece):][:piece]
			}
			text = append(text, s...)
		}
	}
	e.text = append(text, make([]byte, simd.EncodeSlack)...)
	return e.text[:len(text)]
}

func (e *Encoder) ratio(s *Symbols, text []byte) float64 {
	e.codes, e.frames = e.finderFor(s).Encode(e.codes[:0], e.frames[:0], text)
	return float64(len(e.codes)+1) / float64(len(text)+1)
}

// improve codes text with s, and returns the symbols that would have covered
// the most of it: those used, and if join is set, pairs of neighbours joined.
func (e *Encoder) improve(s *Symbols, text []byte, join bool) *Symbols {
	// A token is a code, or 256 plus a byte that had to be escaped.
	const tokens = 512
	defer e.release(e.used)
	var uses [tokens]int
	pairUses, pairs := take[uint16](&e.scratch, tokens*tokens), take[uint32](&e.scratch, len(text))[:0]
	clear(pairUses)
	finder, padded, previous := e.finderFor(s), text[:len(text)+simd.EncodeSlack], -1
	for at := 0; at < len(text); {
		code, length := finder.Find(binary.LittleEndian.Uint64(padded[at:]))
		token := int(code)
		if code == simd.Escape {
			token = 256 + int(text[at])
		}
		if pair := previous*tokens + token; previous >= 0 && join {
			if pairUses[pair]++; pairUses[pair] == 3 { // Fewer are chance.
				pairs = append(pairs, uint32(pair))
			}
		}
		uses[token]++
		previous, at = token, at+length
	}

	symbolOf := func(token int) simd.Symbol {
		if token >= 256 {
			return simd.Symbol{Bytes: uint64(token - 256), Length: 1}
		}
		return s.list[token]
	}
	gains := make(map[simd.Symbol]int, tokens+len(pairs))
	for token, n := range uses {
		if n == 0 {
			continue
		}
		symbol := symbolOf(token)
		if gains[symbol] += n * symbol.Length; symbol.Length == 1 {
			gains[symbol] += n * singleByteBonus
		}
	}
	for _, pair := range pairs {
		if a, b := symbolOf(int(pair/tokens)), symbolOf(int(pair%tokens)); a.Length < 8 {
			joined := simd.Symbol{Bytes: a.Bytes | b.Bytes<<(8*a.Length), Length: min(8, a.Length+b.Length)}
			gains[joined] += int(pairUses[pair]) * joined.Length
		}
	}
	return bestSymbols(gains)
}

// singleByteBonus favours symbols of one byte, without which a byte costs two and slows the decoder.
const singleByteBonus = 7

func bestSymbols(gains map[simd.Symbol]int) *Symbols {
	type candidate struct {
		simd.Symbol
		gain int
	}
	candidates := make([]candidate, 0, len(gains))
	for symbol, gain := range gains {
		candidates = append(candidates, candidate{symbol, gain})
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		if a.gain != b.gain {
			return b.gain - a.gain
		}
		return cmp.Or(cmp.Compare(a.Bytes, b.Bytes), a.Length-b.Length)
	})
	s, taken := new(Symbols), make(map[int]bool, simd.MaxSymbols)
	for _, c := range candidates {
		if slot := c.Slot(); len(s.list) < simd.MaxSymbols && (slot < 0 || !taken[slot]) {
			s.list, taken[slot] = append(s.list, c.Symbol), true
		}
	}
	return s
}
