package pattern

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// automaton says whether a regular expression matches, with one table look-up
// for each character. It builds each state of the table when text first reaches it.
type automaton struct {
	program    *syntax.Prog
	anchored   bool
	hasContext bool // The program has an assertion, such as ^ or \b.

	// Characters that no step tells apart form a class. firsts holds the first of each, and then -1 for the end of the text.
	firsts []rune
	ascii  [utf8.RuneSelf]uint8

	// table has a row for each state and a cell for each class: the offset of the next row, or one of the verdicts.
	table  []int32
	states []string // The character before, then the steps that are waiting.
	rows   map[string]int32
	size   int
	seen   []bool
}

const (
	unknown  = 0 // No move leads back to the first row.
	accepted = -1
	refused  = -2

	mostTableBytes = 4 << 20 // Past this, the table starts again.
)

func newAutomaton(program *syntax.Prog) *automaton {
	a := &automaton{program: program, anchored: program.StartCond()&syntax.EmptyBeginText != 0, seen: make([]bool, len(program.Inst))}
	firsts := []rune{0}
	for _, inst := range program.Inst {
		if len(inst.Rune) == 1 {
			for c, first := inst.Rune[0], true; first || c != inst.Rune[0]; c, first = unicode.SimpleFold(c), false {
				firsts = append(firsts, c, c+1)
			}
		}
		for i := 1; i < len(inst.Rune); i += 2 {
			firsts = append(firsts, inst.Rune[i-1], inst.Rune[i]+1)
		}
		a.hasContext = a.hasContext || inst.Op == syntax.InstEmptyWidth
	}
	if a.hasContext {
		firsts = append(firsts, '\n', '\n'+1, '0', '9'+1, 'A', 'Z'+1, '_', '_'+1, 'a', 'z'+1)
	}
	slices.Sort(firsts)
	a.firsts = append(slices.Compact(firsts), -1)
	for c := range a.ascii {
		a.ascii[c] = uint8(a.classOf(rune(c)))
	}
	a.forget()
	return a
}

func (a *automaton) classOf(c rune) int32 {
	after, _ := slices.BinarySearch(a.firsts[:len(a.firsts)-1], c+1)
	return int32(after - 1)
}

func (a *automaton) forget() {
	a.table, a.states, a.rows, a.size = a.table[:0], nil, map[string]int32{}, 0
	a.rowOf([]byte{startOfText})
}

// What came before, as far as an assertion can tell.
const (
	startOfText   = 0xff
	wordCharacter = 'a'
	otherText     = ' '
)

func (a *automaton) rowOf(state []byte) int32 {
	row, found := a.rows[string(state)]
	if !found {
		row, a.size = int32(len(a.table)), a.size+len(state)+4*len(a.firsts)
		a.table, a.states = append(a.table, make([]int32, len(a.firsts))...), append(a.states, string(state))
		a.rows[a.states[len(a.states)-1]] = row
	}
	return row
}

func (a *automaton) match(text []byte) bool {
	row, table := int32(0), a.table
	for at := 0; ; at++ {
		var class int32
		switch {
		case at >= len(text):
			class = int32(len(a.firsts) - 1)
		case text[at] < utf8.RuneSelf:
			class = int32(a.ascii[text[at]])
		default:
			c, size := utf8.DecodeRune(text[at:])
			class, at = a.classOf(c), at+size-1
		}
		next := table[row+class]
		if next <= unknown {
			if next == unknown {
				next, table = a.learn(row, class), a.table
			}
			if next < 0 {
				return next == accepted
			}
		}
		row = next
	}
}

// learn works out a cell of the table.
func (a *automaton) learn(row, class int32) int32 {
	state, c := a.states[int(row)/len(a.firsts)], a.firsts[class]
	waiting := []uint32{uint32(a.program.Start)}
	for steps := []byte(state[1:]); len(steps) > 0; steps = steps[4:] {
		waiting = append(waiting, binary.LittleEndian.Uint32(steps))
	}
	moved, matched := a.advance(waiting, syntax.EmptyOpContext(rune(int8(state[0])), c), c)
	next := []byte{otherText}
	switch {
	case matched:
		a.table[row+class] = accepted
		return accepted
	case c < 0 || a.anchored && len(moved) == 0:
		a.table[row+class] = refused
		return refused
	case a.hasContext && c == '\n':
		next[0] = '\n'
	case a.hasContext && syntax.IsWordChar(c):
		next[0] = wordCharacter
	}
	slices.Sort(moved)
	for _, step := range slices.Compact(moved) {
		next = binary.LittleEndian.AppendUint32(next, step)
	}
	if a.size > mostTableBytes {
		a.forget()
		return a.rowOf(next)
	}
	to := a.rowOf(next)
	a.table[row+class] = to
	return to
}

// advance follows the waiting steps up to those that consume c, and returns the steps after these.
func (a *automaton) advance(waiting []uint32, context syntax.EmptyOp, c rune) (moved []uint32, matched bool) {
	clear(a.seen)
	for len(waiting) > 0 {
		at := waiting[len(waiting)-1]
		if waiting = waiting[:len(waiting)-1]; a.seen[at] {
			continue
		}
		a.seen[at] = true
		switch inst := &a.program.Inst[at]; {
		case inst.Op == syntax.InstMatch:
			return nil, true
		case inst.Op == syntax.InstAlt:
			waiting = append(waiting, inst.Out, inst.Arg)
		case inst.Op >= syntax.InstRune:
			if c >= 0 && inst.MatchRune(c) {
				moved = append(moved, inst.Out)
			}
		case inst.Op != syntax.InstFail && (inst.Op != syntax.InstEmptyWidth || syntax.EmptyOp(inst.Arg)&^context == 0):
			waiting = append(waiting, inst.Out)
		}
	}
	return moved, false
}
