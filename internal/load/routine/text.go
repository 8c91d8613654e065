package routine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"sort"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/input"
	"github.com/doric-db/doric/internal/load"
)

// messageText joins messages into one input, which the readers parse in bulk and on
// all cores. It leaves out a message that would spoil its neighbours, as an open quote would.
type messageText struct {
	buffer  bytes.Buffer
	lines   int64
	origins []origin
}

// origin says which message ends on a line.
type origin struct{ lastLine, offset int64 }

func (t *messageText) reset() {
	t.buffer.Reset()
	t.lines, t.origins = 0, t.origins[:0]
}

func (t *messageText) reader() io.Reader { return bytes.NewReader(t.buffer.Bytes()) }

func (t *messageText) offsetOf(line int64) int64 {
	return t.origins[sort.Search(len(t.origins)-1, func(i int) bool { return t.origins[i].lastLine >= line })].offset
}

// add appends a message, or says what is wrong with it.
func (t *messageText) add(r *kgo.Record, l *load.Load, spec *input.Spec) error {
	message, lineEnd := bytes.TrimPrefix(r.Value, []byte("\ufeff")), cmp.Or(spec.CSV.LineEnd, "\n")
	if maySpoilOthers(message, spec) {
		if err := readAlone(message, l, spec); err != nil {
			return err
		}
	}
	start := t.buffer.Len()
	// One JSON document may be laid out on several lines. What is not one is taken a line at a time.
	if spec.Format != input.JSON || bytes.IndexByte(message, '\n') < 0 || json.Compact(&t.buffer, message) != nil {
		t.buffer.Write(message)
	}
	t.buffer.WriteString(lineEnd)
	t.lines += int64(bytes.Count(t.buffer.Bytes()[start:], []byte(lineEnd)))
	t.origins = append(t.origins, origin{t.lines, r.Offset})
	return nil
}

func maySpoilOthers(message []byte, spec *input.Spec) bool {
	if spec.Format == input.JSON {
		return spec.JSON.StripArray
	}
	return (spec.CSV.Enclose != 0 || spec.CSV.RefuseQuotes) && bytes.IndexByte(message, cmp.Or(spec.CSV.Enclose, '"')) >= 0
}

// readAlone returns an error that would end the reading of a message. Its bad rows are for the load to find.
func readAlone(message []byte, l *load.Load, spec *input.Spec) error {
	in, err := l.Open(bytes.NewReader(message), *spec)
	if err != nil {
		return err
	}
	if err = in.Reader.Select(format.Selection{}); err == nil {
		err = format.Each(in.Reader, func(*format.Batch, format.Decoder) error { return nil })
	}
	return errors.Join(err, in.Reader.Close())
}
