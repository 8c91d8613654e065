package importer

import (
	"bytes"
	"fmt"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"
)

// encodingOf returns the name of the encoding that a byte order mark states, or else the one given.
func encodingOf(head []byte, given string) string {
	for mark, name := range map[string]string{"\xff\xfe": "utf-16le", "\xfe\xff": "utf-16be", byteOrderMark: "utf-8"} {
		if bytes.HasPrefix(head, []byte(mark)) {
			return name
		}
	}
	return given
}

// strictDecoder decodes to UTF-8, and fails where the library would put U+FFFD in place of bad bytes.
type strictDecoder struct {
	transform.Transformer
	encoding encoding.Encoding
	lines    int
}

func (d *strictDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = d.Transformer.Transform(dst, src, atEOF)
	before, _, suspect := bytes.Cut(dst[:written], []byte("\ufffd"))
	if suspect { // The file may really hold that character.
		if again, _ := d.encoding.NewEncoder().Bytes(dst[:written]); !bytes.Equal(again, src[:read]) {
			name, _ := htmlindex.Name(d.encoding)
			return 0, 0, fmt.Errorf("line %d: the text is not valid %s; the file is damaged, or has another --encoding",
				d.lines+bytes.Count(before, []byte("\n"))+1, name)
		}
	}
	d.lines += bytes.Count(dst[:written], []byte("\n"))
	return written, read, err
}
