package column

// AppendCompactJSON appends a valid JSON document without the white space between its tokens.
func AppendCompactJSON(dst, document []byte) []byte {
	copied := 0
	for at := 0; at < len(document); at++ {
		if c := document[at]; c == '"' {
			at = JSONStringEnd(document, at) - 1
		} else if c <= ' ' {
			dst, copied = append(dst, document[copied:at]...), at+1
		}
	}
	return append(dst, document[copied:]...)
}

// JSONStringEnd returns the position after the JSON string that opens at start.
func JSONStringEnd(text []byte, start int) int {
	for at := start + 1; at < len(text); at++ {
		switch text[at] {
		case '"':
			return at + 1
		case '\\':
			at++
		}
	}
	return len(text)
}
