package simd

//go:generate go run -C gen ./number -out ../number_amd64.s -stubs ../number_stubs_amd64.go -pkg simd

// Form says how a number was written: the count of digits after its point, and the flags below.
type Form = byte

// The parts of a Form.
const (
	FormFraction Form = 0x1f
	FormNegative Form = 0x40
	// FormNotPlain stands alone, for text that a general parser has to read.
	FormNotPlain Form = 0x80
)

// Bounds of a plain number, chosen so that its digits fit an int64.
const (
	MaxPlainBytes = 24
	plainLimit    = 922e16
)

// span is column.Span.
type span = struct{ Start, End uint32 }

// ReadNumber reads [-]digits[.digits], which is nearly every number in a real file.
// It returns the value of the digits without their sign and point.
func ReadNumber(text []byte) (int64, Form) {
	var digits uint64
	var form Form
	if len(text) == 0 || len(text) > MaxPlainBytes {
		return 0, FormNotPlain
	}
	if len(text) > 1 && text[0] == '-' {
		text, form = text[1:], FormNegative
	}
	for i, c := range text {
		switch d := c - '0'; {
		case d <= 9 && digits < plainLimit/10:
			digits = digits*10 + uint64(d)
		case c == '.' && form&FormFraction == 0 && i < len(text)-1:
			form |= Form(len(text) - 1 - i)
		default:
			return 0, FormNotPlain
		}
	}
	return int64(digits), form
}

// ReadNumbers is ReadNumber of each span of data, which must hold them all. It may give
// FormNotPlain for a span that ends within the first 32 bytes.
func ReadNumbers[S ~span](digits []int64, forms []Form, data []byte, spans []S) {
	readNumbers(digits[:len(spans)], forms[:len(spans)], data, spans)
}

func readNumbersPortable[S ~span](digits []int64, forms []Form, data []byte, spans []S) {
	for i, s := range spans {
		digits[i], forms[i] = ReadNumber(textOf(data, s))
	}
}
