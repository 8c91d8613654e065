package pattern

import (
	"bytes"
	"regexp/syntax"
	"unicode/utf8"
)

// backtracker runs a compiled regular expression depth first, for a limited number of steps.
type backtracker struct {
	steps    []step
	start    uint32
	prefix   []byte    // Every match starts with it.
	starters [256]bool // A match can start only at these bytes, or at the end.
	anchored bool

	allowance int
	captures  []int
	choices   []choice
}

type step struct {
	syntax.Inst
	// ascii holds the characters that a step consumes, or that a choice repeats greedily. It is nil for others.
	ascii *[256]bool
}

// choice is a way still to be tried: to go on at a step from each of the positions
// hi down to lo, or, if lo is negative, to give capture number step its old value hi.
type choice struct {
	step   uint32
	lo, hi int
}

func newBacktracker(program *syntax.Prog, groups int) backtracker {
	prefix, _ := program.Prefix()
	b := backtracker{
		steps: make([]step, len(program.Inst)), start: uint32(program.Start), prefix: []byte(prefix),
		anchored: program.StartCond()&syntax.EmptyBeginText != 0, captures: make([]int, 2*groups+2),
	}
	for i, inst := range program.Inst {
		s := &b.steps[i]
		if s.Inst = inst; inst.Op >= syntax.InstRune {
			s.ascii = new([256]bool)
			for c := range rune(utf8.RuneSelf) {
				s.ascii[c] = inst.MatchRune(c)
			}
		}
	}
	for i := range b.steps {
		if s := &b.steps[i]; s.Op == syntax.InstAlt && b.steps[s.Out].Op >= syntax.InstRune && b.steps[s.Out].Out == uint32(i) {
			s.ascii = b.steps[s.Out].ascii
		}
	}
	b.addStarters(b.start, make([]bool, len(b.steps)))
	return b
}

func (b *backtracker) addStarters(at uint32, seen []bool) {
	for ; !seen[at]; at = b.steps[at].Out {
		seen[at] = true
		switch s := &b.steps[at]; {
		case s.Op == syntax.InstAlt:
			b.addStarters(s.Arg, seen)
		case s.Op == syntax.InstMatch || s.Op >= syntax.InstRune:
			for c := range b.starters {
				b.starters[c] = b.starters[c] || s.Op == syntax.InstMatch || c >= utf8.RuneSelf || s.ascii[c]
			}
			return
		}
	}
}

// allow sets how much work the searches of one text may take. The cap bounds the stack of choices.
func (b *backtracker) allow(text []byte) { b.allowance = min(24*len(text)+256, 1<<20) }

func (b *backtracker) exhausted() bool { return b.allowance < 0 }

// search looks for the leftmost match from a position on, and leaves it in captures.
func (b *backtracker) search(text []byte, at int) bool {
	for i := range b.captures {
		b.captures[i] = -1
	}
	if b.anchored {
		return at == 0 && b.matchAt(text, 0)
	}
	for {
		if len(b.prefix) > 0 {
			skipped := bytes.Index(text[at:], b.prefix)
			if skipped < 0 {
				return false
			}
			at += skipped
		}
		for at < len(text) && !b.starters[text[at]] {
			at++
		}
		if b.matchAt(text, at) {
			return true
		}
		if at == len(text) || b.exhausted() {
			return false
		}
		_, size := utf8.DecodeRune(text[at:])
		at += size
	}
}

func (b *backtracker) matchAt(text []byte, at int) bool {
	b.captures[0] = at
	next, choices, allowance := b.start, b.choices[:0], b.allowance
	defer func() { b.choices, b.allowance = choices, allowance }()
	for ; allowance >= 0; allowance-- {
		s, ok := &b.steps[next], true
		switch next = s.Out; s.Op {
		case syntax.InstMatch:
			b.captures[1] = at
			return true
		case syntax.InstAlt:
			lo := at
			for s.ascii != nil && at < len(text) && s.ascii[text[at]] {
				at++
			}
			allowance -= (at - lo) / 4
			choices = append(choices, choice{s.Arg, lo, at})
		case syntax.InstCapture:
			choices = append(choices, choice{s.Arg, -1, b.captures[s.Arg]})
			b.captures[s.Arg] = at
		case syntax.InstEmptyWidth:
			ok = syntax.EmptyOp(s.Arg)&^contextAt(text, at) == 0
		case syntax.InstNop:
		case syntax.InstFail:
			ok = false
		default:
			if ok = at < len(text); ok && text[at] < utf8.RuneSelf {
				ok = s.ascii[text[at]]
				at++
			} else if ok {
				c, size := utf8.DecodeRune(text[at:])
				ok, at = s.MatchRune(c), at+size
			}
		}
		for !ok {
			if len(choices) == 0 {
				return false
			}
			c := &choices[len(choices)-1]
			if ok = c.lo >= 0; ok {
				next, at = c.step, c.hi
			} else {
				b.captures[c.step] = c.hi
			}
			if c.hi--; c.hi < c.lo || !ok {
				choices = choices[:len(choices)-1]
			}
		}
	}
	return false
}

// contextAt returns the assertions that hold at a position. They tell apart only ASCII characters, so bytes will do.
func contextAt(text []byte, at int) syntax.EmptyOp {
	before, after := rune(-1), rune(-1)
	if at > 0 {
		before = rune(text[at-1])
	}
	if at < len(text) {
		after = rune(text[at])
	}
	return syntax.EmptyOpContext(before, after)
}
