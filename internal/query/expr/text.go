package expr

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/doric-db/doric/column"
)

func textFunctions() []function {
	return []function{
		{"length octet_length", "s", "The number of bytes.", overBytes(integer, byteLengths)},
		{"bit_length", "s", "The number of bits.", func(s *site) *Expr { return s.call("*", s.call("length", s.args...), Int(8)) }},
		{"char_length character_length", "s", "The number of characters.", fixed(integer, characterLengths, text)},
		{"null_or_empty", "s", "Whether `s` is NULL or `''`.", func(s *site) *Expr {
			return s.call("<=>", s.call("ifnull", s.call("length", s.args...), Int(0)), Int(0))
		}},
		{"ascii", "s", "The first byte, or 0.", overBytes(integer, func(f *frame) {
			f.ints(func(i int) int64 {
				if s := f.args[0].Bytes(i); len(s) > 0 {
					return int64(s[0])
				}
				return 0
			})
		})},
		{"concat", "s, ...", "The arguments joined; NULL if any is.", fixed(text, concat, text)},
		{"concat_ws", "separator, s, ...", "The arguments that are not NULL, or the items of one array, with a separator.", bindConcatWithSeparator},
		{"lower lcase to_lower", "s", "Lower case, in any alphabet.", fixed(text, changeCase('A', unicode.ToLower), text)},
		{"upper ucase to_upper", "s", "Upper case, in any alphabet.", fixed(text, changeCase('a', unicode.ToUpper), text)},
		{"initcap", "s", "Each word with only its first letter in upper case.", fixed(text, eachText(appendCapitalised), text)},
		{"substring substr mid", "s, start[, length]", "Characters from `start`, which counts from 1, or from the end if negative.", func(s *site) *Expr {
			s.defaults(2, Int(column.MaxValueBytes))
			return fixed(text, substring, text, bigint)(s)
		}},
		{"left strleft", "s, n", "The first `n` characters.", func(s *site) *Expr { return s.call("substring", s.args[0], Int(1), s.args[1]) }},
		{"right strright", "s, n", "The last `n` characters.", fixed(text, func(f *frame) {
			f.substrings(func(s []byte, i int) (lo, hi int) { return skipBackward(s, f.args[1].Ints[i]), len(s) })
		}, text, bigint)},
		{"trim", "s[, what]", "Removes `what`, a space by default, from both ends, as often as it is there.", bindTrim(true, true)},
		{"ltrim", "s[, what]", "The same at the start.", bindTrim(true, false)},
		{"rtrim", "s[, what]", "The same at the end.", bindTrim(false, true)},
		{"lpad", "s, n, pad", "`s` cut, or padded on the left, to `n` characters.", fixed(text, pad(true), text, bigint, text)},
		{"rpad", "s, n, pad", "The same on the right.", fixed(text, pad(false), text, bigint, text)},
		{"repeat", "s, n", "`s`, `n` times.", fixed(text, repeat, text, bigint)},
		{"space", "n", "`n` spaces.", func(s *site) *Expr { return s.call("repeat", Text(" "), s.args[0]) }},
		{"reverse", "s", "The characters, or an array's items, in reverse order.", func(s *site) *Expr {
			if s.args[0].Type.Kind == column.Array {
				return rearrange(func(_ *frame, _ int, items []uint32) []uint32 { slices.Reverse(items); return items })(s)
			}
			return fixed(text, eachText(appendReversed), text)(s)
		}},
		{"replace", "s, old, new", "Replaces each `old`.", fixed(text, replace, text)},
		{"translate", "s, from, to", "Replaces each character of `from` by that of `to`, or drops it if `to` is shorter.", fixed(text, translate, text)},
		{"locate position", "part, s[, start]", "Where `part` first lies, from `start` on, or 0.", func(s *site) *Expr {
			s.defaults(2, Int(1))
			return fixed(integer, locate, text, text, bigint)(s)
		}},
		{"instr", "s, part", "`locate(part, s)`.", func(s *site) *Expr { return s.call("locate", s.args[1], s.args[0]) }},
		{"split_part", "s, separator, n", "The `n`th part, from the end if negative, or NULL.", fixed(text, splitPart, text, text, bigint)},
		{"substring_index", "s, separator, n", "What precedes the `n`th separator, or follows it counting from the end if `n` is negative.", fixed(text, substringIndex, text, text, bigint)},
		{"split_by_string split", "s, separator", "An array of the parts.", fixed(column.ArrayOf(text), func(f *frame) {
			f.lists(func(items *column.Vector, i int) {
				if s := f.args[0].Bytes(i); len(s) > 0 {
					for part := range bytes.SplitSeq(s, f.args[1].Bytes(i)) {
						items.AppendBytes(part)
					}
				}
			})
		}, text)},
		{"count_substrings", "s, part", "How often `part` occurs without overlapping.", fixed(integer, func(f *frame) {
			f.ints(func(i int) int64 {
				part := f.args[1].Bytes(i)
				return int64(bytes.Count(f.args[0].Bytes(i), part)) * bit(len(part) > 0)
			})
		}, text)},
		{"chr char", "n", "The character with a Unicode code point.", fixed(text, func(f *frame) {
			f.texts(func(dst []byte, i int) []byte {
				return utf8.AppendRune(dst, rune(min(max(f.args[0].Ints[i], -1), utf8.MaxRune+1)))
			})
		}, bigint)},
		{"strcmp", "a, b", "-1, 0 or 1 as `a` sorts before, with or after `b`.", fixed(integer, func(f *frame) {
			f.ints(func(i int) int64 { return int64(column.Compare(f.args[0], i, f.args[1], i)) })
		}, text)},
		{"find_in_set", "s, list", "The position of `s` in a list separated by commas, or 0.", func(s *site) *Expr {
			return s.call("if", IsNull(s.args[0]), Null(bigint), s.call("array_position", s.call("split", s.args[1], Text(",")), s.cast(s.args[0], text)))
		}},
		{"field", "x, a, ...", "The position of the first later argument that equals `x`, or 0.", func(s *site) *Expr {
			var branches []*Expr
			for i, arg := range s.args[1:] {
				branches = append(branches, s.call("=", s.args[0], arg), Int(int64(i+1)))
			}
			return s.call("case", append(branches, Int(0))...)
		}},
		{"elt", "n, s, ...", "The `n`th later argument, or NULL.", func(s *site) *Expr {
			var branches []*Expr
			for i, arg := range s.args[1:] {
				branches = append(branches, s.call("=", s.args[0], Int(int64(i+1))), arg)
			}
			return s.call("case", branches...)
		}},
	}
}

// overBytes binds a function of one text or VARBINARY.
func overBytes(result column.Type, run kernel) binder {
	return func(s *site) *Expr {
		if s.args[0].Type.Layout() == column.BytesLayout {
			return fixed(result, run, s.args[0].Type)(s)
		}
		return fixed(result, run, text)(s)
	}
}

// eachText makes the kernel of a function from one text to another.
func eachText(appendResult func(dst, s []byte) []byte) kernel {
	return func(f *frame) {
		f.texts(func(dst []byte, i int) []byte { return appendResult(dst, f.args[0].Bytes(i)) })
	}
}

func concat(f *frame) {
	out := f.out
	out.Resize(f.rows)
	data := out.Data
	for i := range out.Spans {
		start := len(data)
		for _, arg := range f.args {
			if data = appendSpan(data, arg.Data, arg.Spans[i]); len(data)-start > column.MaxValueBytes || start > maxBatchBytes {
				if out.Data = data; !f.fits(i, int64(len(data)-start)) {
					return
				}
				data = data[:start] // The row is NULL.
			}
		}
		out.Spans[i] = column.Span{Start: uint32(start), End: uint32(len(data))}
	}
	out.Data = data
}

// appendSpan copies a short value as one fixed-size move, which needs no call and no branch on its length.
func appendSpan(dst, data []byte, span column.Span) []byte {
	const move = 32
	if n := len(dst); span.Len() <= move && int(span.Start)+move <= len(data) && n+move <= cap(dst) {
		value := [move]byte(data[span.Start:])
		*(*[move]byte)(dst[n : n+move]) = value
		return dst[:n+span.Len()]
	}
	return append(dst, data[span.Start:span.End]...)
}

func bindConcatWithSeparator(s *site) *Expr {
	if len(s.args) == 2 && s.args[1].Type.Kind == column.Array {
		return s.call("array_join", s.args[1], s.args[0])
	}
	s.coerce(text)
	return s.build(text, implementation{seesNulls: true, cost: costOfCall, run: func(f *frame) {
		separators := f.args[0]
		f.addNulls(separators)
		f.texts(func(dst []byte, i int) []byte {
			start, separator := len(dst), column.Span{}
			for _, arg := range f.args[1:] {
				if !arg.IsNull(i) && len(dst)-start <= column.MaxValueBytes {
					dst, separator = appendSpan(appendSpan(dst, separators.Data, separator), arg.Data, arg.Spans[i]), separators.Spans[i]
				}
			}
			return dst
		})
	}})
}

func substring(f *frame) {
	starts, lengths := f.args[1].Ints, f.args[2].Ints
	f.substrings(func(s []byte, i int) (lo, hi int) {
		switch start := starts[i]; {
		case start == 1:
		case start > 0:
			lo = skipForward(s, start-1)
		case start == 0 || start < -int64(countCharacters(s)):
			return 0, 0
		default:
			lo = skipBackward(s, -start)
		}
		return lo, lo + skipForward(s[lo:], lengths[i])
	})
}

func bindTrim(left, right bool) binder {
	return func(s *site) *Expr {
		s.defaults(1, Text(" "))
		return fixed(text, func(f *frame) {
			f.substrings(func(s []byte, i int) (lo, hi int) {
				what := f.args[1].Bytes(i)
				for left && len(what) > 0 && bytes.HasPrefix(s[lo:], what) {
					lo += len(what)
				}
				for hi = len(s); right && len(what) > 0 && bytes.HasSuffix(s[lo:hi], what); {
					hi -= len(what)
				}
				return lo, hi
			})
		}, text)(s)
	}
}

func pad(left bool) kernel {
	return func(f *frame) {
		f.texts(func(dst []byte, i int) []byte {
			s, width, filler := f.args[0].Bytes(i), f.args[1].Ints[i], f.args[2].Bytes(i)
			missing := width - int64(countCharacters(s))
			switch {
			case width < 0:
				f.setNull(i)
				return dst
			case missing <= 0:
				return append(dst, s[:skipForward(s, width)]...)
			case len(filler) == 0 || !f.fits(i, width):
				return dst
			case !left:
				dst, s = append(dst, s...), nil
			}
			for each := int64(max(countCharacters(filler), 1)); missing > 0; missing -= each {
				dst = append(dst, filler[:skipForward(filler, missing)]...)
			}
			return append(dst, s...)
		})
	}
}

func repeat(f *frame) {
	f.texts(func(dst []byte, i int) []byte {
		s, n := f.args[0].Bytes(i), min(f.args[1].Ints[i], column.MaxValueBytes+1)
		if len(s) > 0 && n > 0 && f.fits(i, n*int64(len(s))) {
			dst = slices.Grow(dst, int(n)*len(s))
			for range n {
				dst = append(dst, s...)
			}
		}
		return dst
	})
}

func replace(f *frame) {
	f.texts(func(dst []byte, i int) []byte {
		s, old, with := f.args[0].Bytes(i), f.args[1].Bytes(i), f.args[2].Bytes(i)
		for start := len(dst); len(old) > 0 && len(dst)-start <= column.MaxValueBytes; {
			at := bytes.Index(s, old)
			if at < 0 {
				break
			}
			dst, s = append(append(dst, s[:at]...), with...), s[at+len(old):]
		}
		return append(dst, s...)
	})
}

func translate(f *frame) {
	f.texts(func(dst []byte, i int) []byte {
		from, to := f.args[1].Bytes(i), f.args[2].Bytes(i)
		for character := range bytes.SplitSeq(f.args[0].Bytes(i), nil) {
			if at := bytes.Index(from, character); at >= 0 {
				character = to[skipForward(to, int64(countCharacters(from[:at]))):]
				character = character[:skipForward(character, 1)]
			}
			dst = append(dst, character...)
		}
		return dst
	})
}

func locate(f *frame) {
	f.ints(func(i int) int64 {
		s, start := f.args[1].Bytes(i), f.args[2].Ints[i]
		if start < 1 || start > 1 && start-1 > int64(countCharacters(s)) {
			return 0
		}
		s = s[skipForward(s, start-1):]
		at := bytes.Index(s, f.args[0].Bytes(i))
		if at < 0 {
			return 0
		}
		return start + int64(countCharacters(s[:at]))
	})
}

// nthPart returns where the n-th part lies, from the end if n is negative. Neither n nor the separator is zero or empty.
func nthPart(s, separator []byte, n int64) (lo, hi int, found bool) {
	for ; n > 0; n-- {
		at := bytes.Index(s[lo:], separator)
		if at < 0 {
			return lo, len(s), n == 1
		}
		if n == 1 {
			return lo, lo + at, true
		}
		lo += at + len(separator)
	}
	for hi = len(s); ; n++ {
		at := bytes.LastIndex(s[:hi], separator)
		if at < 0 {
			return 0, hi, n == -1
		}
		if n == -1 {
			return at + len(separator), hi, true
		}
		hi = at
	}
}

func splitPart(f *frame) {
	f.substrings(func(s []byte, i int) (lo, hi int) {
		separator, n := f.args[1].Bytes(i), f.args[2].Ints[i]
		found := n != 0
		if found && len(separator) > 0 {
			lo, hi, found = nthPart(s, separator, n)
		}
		if !found {
			f.setNull(i)
		}
		return lo, hi
	})
}

func substringIndex(f *frame) {
	f.substrings(func(s []byte, i int) (lo, hi int) {
		separator, n := f.args[1].Bytes(i), f.args[2].Ints[i]
		if n == 0 || len(separator) == 0 {
			return 0, 0
		}
		if lo, hi, _ = nthPart(s, separator, n); n > 0 {
			return 0, hi
		}
		return lo, len(s)
	})
}
