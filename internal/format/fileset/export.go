package fileset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"runtime"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/doric-db/doric/column"
)

// Export writes a result as files named {prefix}{ID}_{n}.{suffix}, for INTO OUTFILE.
// Unless Commit succeeds, Abort leaves none of them behind.
type Export struct {
	ctx          context.Context
	to           Destination
	stem, suffix string
	layout       layout
	maxFileBytes int64

	// tasks is a ring. The one at next takes rows, and those after it were started in order.
	tasks []task
	next  int

	names  []string
	result Exported
	file   *countingFile
}

// Bounds on what an export holds: so many parts, each of about so many bytes at most.
const (
	maxTasks     = 8
	maxPartBytes = 32 << 20
)

// task encodes one part at a time.
type task struct {
	part part
	rows *column.Batch
	done chan error // Nil unless it has been started and not yet written.
}

// Exported is what an Export wrote.
type Exported struct {
	Files       int
	Rows, Bytes int64
	// Pattern is what follows the prefix in the files' names, as a glob.
	Pattern string
}

const defaultFileBytes = 1 << 30

// NewExport checks the format, which defaults to CSV, and its properties, whose names are in lower case.
func NewExport(ctx context.Context, to Destination, prefix, formatName string, properties map[string]string, fields []column.Field) (*Export, error) {
	unknown := maps.Clone(properties)
	property := func(name string) string {
		delete(unknown, name)
		return properties[name]
	}
	id := uuid.NewString() + "_"
	e := &Export{ctx: ctx, to: to, stem: prefix + id, tasks: make([]task, min(runtime.GOMAXPROCS(0)+1, maxTasks)), result: Exported{Pattern: id + "*"}}
	var err error
	if e.layout, err = chooseLayout(strings.ToLower(formatName), property, fields); err != nil {
		return nil, err
	}
	if e.suffix = cmp.Or(property("file_suffix"), e.layout.suffix()); strings.Contains(e.suffix, "/") {
		return nil, errors.New("file_suffix may not contain a slash")
	}
	if e.maxFileBytes, err = parseFileSize(property("max_file_size")); err != nil {
		return nil, err
	}
	return e, RefuseAny(unknown)
}

func parseFileSize(text string) (int64, error) {
	if text == "" {
		return defaultFileBytes, nil
	}
	digits := strings.TrimRight(strings.ToUpper(text), "KMGB ")
	shift, known := map[string]int{"": 0, "B": 0, "KB": 10, "MB": 20, "GB": 30}[strings.TrimSpace(strings.ToUpper(text)[len(digits):])]
	n, err := strconv.ParseInt(digits, 10, 64-shift)
	if !known || err != nil || n <= 0 {
		return 0, fmt.Errorf("max_file_size must be a size such as 512MB, not %q", text)
	}
	return n << shift, nil
}

// Write adds rows, and keeps nothing of b. An error may be about earlier rows.
func (e *Export) Write(b *column.Batch) (err error) {
	if b.Rows == 0 {
		return nil
	}
	t := &e.tasks[e.next]
	if t.part == nil {
		if t.part, err = e.layout.newPart(); err != nil {
			return err
		}
		t.rows = column.NewBatch(b.Types())
	}
	t.rows.AppendRange(b, 0, b.Rows)
	e.result.Rows += int64(b.Rows)
	switch size := valueBytes(t.rows.Columns); {
	case size > math.MaxInt32:
		return errors.New("a batch of rows holds more than 2 GiB")
	case t.rows.Rows < e.layout.partRows() && size < min(maxPartBytes, e.maxFileBytes):
		return nil
	default:
		return e.advance()
	}
}

func valueBytes(columns []*column.Vector) (size int64) {
	for _, v := range columns {
		size += int64(8*v.Len()+len(v.Data)) + valueBytes(v.Children)
	}
	return size
}

// advance starts the task that has been taking rows, and writes the part of the oldest so that it can take the next.
func (e *Export) advance() error {
	if t := &e.tasks[e.next]; t.rows != nil && t.rows.Rows > 0 {
		t.done = make(chan error, 1)
		go t.run(t.done)
	}
	e.next = (e.next + 1) % len(e.tasks)
	t := &e.tasks[e.next]
	if t.done == nil {
		return nil
	}
	err := <-t.done
	if t.done = nil; err == nil && (e.file == nil || e.file.size >= e.maxFileBytes) {
		err = e.nextFile()
	}
	if err != nil {
		return err
	}
	return t.part.appendToFile()
}

func (t *task) run(done chan<- error) {
	defer func() {
		if p := recover(); p != nil { // It would stop the daemon, and not just the statement.
			done <- fmt.Errorf("internal error: %v", p)
		}
	}()
	err := t.part.Encode(t.rows)
	t.rows.Reset()
	done <- err
}

func (e *Export) nextFile() error {
	if err := e.finishFile(); err != nil {
		return err
	}
	name := fmt.Sprintf("%s%d.%s", e.stem, len(e.names), e.suffix)
	file, err := e.to.Create(e.ctx, name)
	if err != nil {
		return err
	}
	e.names, e.file = append(e.names, name), &countingFile{Upload: file}
	return e.layout.begin(e.file)
}

func (e *Export) finishFile() error {
	if e.file == nil {
		return nil
	}
	if err := e.layout.end(); err != nil {
		return err
	}
	file := e.file
	e.result.Files, e.result.Bytes, e.file = len(e.names), e.result.Bytes+file.size, nil
	return file.Close()
}

// Commit completes the files. A result with no row gives one file with none.
func (e *Export) Commit() (Exported, error) {
	for range e.tasks {
		if err := e.advance(); err != nil {
			return Exported{}, err
		}
	}
	if len(e.names) == 0 {
		if err := e.nextFile(); err != nil {
			return Exported{}, err
		}
	}
	if err := e.finishFile(); err != nil {
		return Exported{}, err
	}
	e.names = nil
	return e.result, nil
}

// Abort removes the files. After Commit it does nothing.
func (e *Export) Abort() (err error) {
	for i := range e.tasks {
		if t := &e.tasks[i]; t.done != nil {
			<-t.done
			t.done = nil
		}
	}
	if e.file != nil {
		e.file.Abort()
	}
	for _, name := range e.names {
		err = errors.Join(err, e.to.Remove(context.WithoutCancel(e.ctx), name))
	}
	e.file, e.names = nil, nil
	return err
}

type countingFile struct {
	Upload
	size int64
}

func (f *countingFile) Write(p []byte) (int, error) {
	n, err := f.Upload.Write(p)
	f.size += int64(n)
	return n, err
}
