package expr

import (
	"bytes"

	"github.com/doric-db/doric/column"
)

// A JSON vector holds only valid, compact text, so the functions below need not check it.

func isContainer(value []byte) bool { return len(value) > 1 && (value[0] == '{' || value[0] == '[') }

// valueEnd returns the position of the comma or bracket after the value at start.
func valueEnd(text []byte, start int) int {
	for at, depth := start, 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '"':
			at = column.JSONStringEnd(text, at) - 1
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == ',' || c == '}' || c == ']'):
			return at
		case c == '}' || c == ']':
			depth--
		}
	}
	return len(text)
}

// eachPart visits the members of an object, with their keys still escaped, or the items of an array, while visit returns true.
func eachPart(value []byte, visit func(key, part []byte) bool) {
	for at := 1; isContainer(value) && at < len(value)-1; {
		var key []byte
		if value[0] == '{' {
			end := column.JSONStringEnd(value, at)
			key, at = value[at+1:end-1], min(end+1, len(value))
		}
		end := valueEnd(value, at)
		if !visit(key, value[at:end]) {
			return
		}
		at = end + 1
	}
}

func containsJSON(whole, part []byte) bool {
	if !isContainer(whole) || whole[0] == '{' && (!isContainer(part) || part[0] != '{') {
		return bytes.Equal(whole, part)
	}
	has := func(wantedKey, wanted []byte) (found bool) {
		eachPart(whole, func(key, value []byte) bool {
			found = bytes.Equal(key, wantedKey) && containsJSON(value, wanted)
			return !found
		})
		return found
	}
	if !isContainer(part) || part[0] != whole[0] {
		return has(nil, part)
	}
	all := true
	eachPart(part, func(key, value []byte) bool { all = has(key, value); return all })
	return all
}
