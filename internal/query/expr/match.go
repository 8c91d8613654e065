package expr

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/expr/pattern"
)

func patternFunctions() []function {
	return []function{
		{"like", "s, pattern[, escape]", "`s LIKE pattern`: `%` is any run and `_` one character; `\\` escapes.", bindLike},
		{"ilike", "s, pattern", "LIKE in any letter case.", func(s *site) *Expr {
			return s.call("like", s.call("lower", s.args[0]), s.call("lower", s.args[1]))
		}},
		{"starts_with", "s, prefix", "Whether `s` starts with `prefix`.", bindAffix(bytes.HasPrefix, "", "%")},
		{"ends_with", "s, suffix", "Whether `s` ends with `suffix`.", bindAffix(bytes.HasSuffix, "%", "")},
		{"regexp rlike regexp_like", "s, pattern", "Whether the RE2 pattern matches anywhere. `.` matches a newline.", bindRegexp},
		{"regexp_extract", "s, pattern[, group]", "What a group (1 by default; 0 is the whole) of the first match captured, or `''`.", bindExtract(false)},
		{"regexp_extract_or_null", "s, pattern[, group]", "The same, but NULL if there is no match.", bindExtract(true)},
		{"regexp_extract_all", "s, pattern", "An array of the first group, or else the whole, of each match.", func(s *site) *Expr {
			s.coerce(text)
			return withRegexp(s, column.ArrayOf(text), extractAll)
		}},
		{"regexp_count", "s, pattern", "The number of matches.", func(s *site) *Expr {
			return s.call("size", s.call("regexp_extract_all", s.args...))
		}},
		{"regexp_replace", "s, pattern, with", "Replaces every match. `\\1` to `\\9` in `with` stand for groups.", bindReplaceMatches(true)},
		{"regexp_replace_one", "s, pattern, with", "Replaces the first match.", bindReplaceMatches(false)},
	}
}

type matcher interface {
	Match(text []byte) bool
	Narrow(v *column.Vector, mask column.Mask)
}

// patterns compiles the second argument, again only when it differs from that of the row before.
type patterns[M matcher] struct {
	compile  func(source []byte) (M, error)
	source   []byte
	compiled M
	ready    bool
}

func (p *patterns[M]) at(f *frame, i int) (compiled M, ok bool) {
	if source := f.args[1].Bytes(i); !p.ready || !bytes.Equal(source, p.source) {
		var err error
		p.compiled, err = p.compile(source)
		if p.source, p.ready = append(p.source[:0], source...), err == nil; err != nil {
			f.fail(i, err)
		}
	}
	return p.compiled, p.ready
}

func matchFilter[M matcher](constant bool, compile func([]byte) (M, error)) func() func(*frame, column.Mask) {
	return func() func(*frame, column.Mask) {
		p := patterns[M]{compile: compile}
		return func(f *frame, mask column.Mask) {
			if !constant {
				mask.Keep(func(i int) bool {
					m, ok := p.at(f, i)
					return !ok || m.Match(f.args[0].Bytes(i))
				})
			} else if m, ok := p.at(f, 0); ok {
				m.Narrow(f.args[0], mask)
			}
		}
	}
}

func bindLike(s *site) *Expr {
	s.coerce(text)
	escape := '\\'
	if len(s.args) > 2 {
		given := s.constantText(2)
		if utf8.RuneCountInString(given) > 1 {
			return s.fail("the escape must be one character, not %q", given)
		}
		if escape, _ = utf8.DecodeRuneInString(given); given == "" {
			escape = -1
		}
	}
	compile := func(source []byte) (*pattern.Like, error) { return pattern.NewLike(source, escape), nil }
	constant := s.args[1].Form == ConstantForm && !s.args[1].IsNull()
	m := implementation{cost: costOfCall, filter: matchFilter(constant, compile)}
	if constant {
		like := pattern.NewLike(s.args[1].Value.Bytes(0), escape)
		if like.IsLiteral() {
			return s.call("=", s.args[0], Text(string(like.Prefix())))
		}
		m.hint = startingWith(like.Prefix())
	}
	return s.build(boolean, m)
}

// startingWith returns the range of texts that have a prefix, or nil if it is empty.
func startingWith(prefix []byte) *column.Predicate {
	if len(prefix) == 0 {
		return nil
	}
	above := bytes.Clone(prefix)
	above[len(above)-1]++
	p := &column.Predicate{Low: column.Bound{Value: column.Value{Bytes: prefix}, Set: true}}
	if above[len(above)-1] != 0 {
		p.High = column.Bound{Value: column.Value{Bytes: above}, Set: true, Open: true}
	}
	return p
}

// bindAffix makes a constant prefix or suffix a LIKE, by what goes before and after it.
func bindAffix(has func(s, affix []byte) bool, before, after string) binder {
	return func(s *site) *Expr {
		s.coerce(text)
		if affix := s.args[1]; affix.Form == ConstantForm && !affix.IsNull() {
			escaped := strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`).Replace(s.constantText(1))
			return s.call("like", s.args[0], Text(before+escaped+after))
		}
		return s.build(boolean, implementation{cost: costOfCall, run: func(f *frame) {
			f.ints(func(i int) int64 { return bit(has(f.args[0].Bytes(i), f.args[1].Bytes(i))) })
		}})
	}
}

// checkRegexp refuses a bad constant pattern before any row is read, and reports whether the pattern is constant.
func (s *site) checkRegexp() bool {
	source := s.args[1]
	if source.Form != ConstantForm || source.IsNull() {
		return false
	}
	_, err := pattern.NewRegexp(source.Value.Bytes(0))
	s.keep(nil, err)
	return true
}

func bindRegexp(s *site) *Expr {
	s.coerce(text)
	return s.build(boolean, implementation{cost: costOfParsing, filter: matchFilter(s.checkRegexp(), pattern.NewRegexp)})
}

type regexps = patterns[*pattern.Regexp]

func withRegexp(s *site, result column.Type, run func(f *frame, p *regexps)) *Expr {
	s.checkRegexp()
	return s.build(result, implementation{cost: costOfParsing, start: func() kernel {
		p := &regexps{compile: pattern.NewRegexp}
		return func(f *frame) { run(f, p) }
	}})
}

func bindExtract(orNull bool) binder {
	return func(s *site) *Expr {
		s.defaults(2, Int(1))
		s.coerce(text, text, bigint)
		return withRegexp(s, text, func(f *frame, p *regexps) {
			f.substrings(func(text []byte, i int) (lo, hi int) {
				if r, ok := p.at(f, i); ok {
					captures, group := r.Find(text), f.args[2].Ints[i]
					if group >= 0 && group < int64(len(captures)/2) && captures[2*group] >= 0 {
						return captures[2*group], captures[2*group+1]
					}
				}
				if orNull {
					f.setNull(i)
				}
				return 0, 0
			})
		})
	}
}

func captured(text []byte, captures []int, group int) []byte {
	if captures[2*group] < 0 {
		return nil
	}
	return text[captures[2*group]:captures[2*group+1]]
}

func extractAll(f *frame, p *regexps) {
	f.lists(func(items *column.Vector, i int) {
		if r, ok := p.at(f, i); ok {
			text := f.args[0].Bytes(i)
			r.FindAll(text, func(captures []int) { items.AppendBytes(captured(text, captures, min(r.Groups(), 1))) })
		}
	})
}

func bindReplaceMatches(all bool) binder {
	return func(s *site) *Expr {
		s.coerce(text)
		return withRegexp(s, text, func(f *frame, p *regexps) {
			f.texts(func(dst []byte, i int) []byte {
				text, start, done := f.args[0].Bytes(i), len(dst), 0
				replace := func(captures []int) {
					if captures != nil && f.fits(i, int64(len(dst)-start)) {
						dst, done = appendReplacement(f, append(dst, text[done:captures[0]]...), i, captures), captures[1]
					}
				}
				if r, ok := p.at(f, i); ok && all {
					r.FindAll(text, replace)
				} else if ok {
					replace(r.Find(text))
				}
				return append(dst, text[done:]...)
			})
		})
	}
}

func appendReplacement(f *frame, dst []byte, i int, captures []int) []byte {
	start := len(dst)
	for with := f.args[2].Bytes(i); len(with) > 0 && len(dst)-start <= column.MaxValueBytes; with = with[1:] {
		if with[0] == '\\' && len(with) > 1 {
			with = with[1:]
			if group := int(with[0] - '0'); group <= 9 && 2*group >= len(captures) {
				f.fail(i, fmt.Errorf("the pattern has no group %d", group))
				break
			} else if group <= 9 {
				dst = append(dst, captured(f.args[0].Bytes(i), captures, group)...)
				continue
			}
		}
		dst = append(dst, with[0])
	}
	return dst
}
