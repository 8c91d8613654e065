package input

import (
	"bytes"
	"errors"
	"io"
	"os"
)

// maxBuffered is the longest stream that Spool keeps in memory.
const maxBuffered = 1 << 20

// Spooled is a copy of a stream. It has no name, so it cannot outlive the process.
type Spooled struct {
	*io.SectionReader
	file *os.File
}

// Spool copies source, to a temporary file in dir if it is long.
func Spool(source io.Reader, dir string) (*Spooled, error) {
	head, err := io.ReadAll(io.LimitReader(source, maxBuffered))
	if err != nil {
		return nil, err
	}
	if len(head) < maxBuffered {
		return &Spooled{SectionReader: io.NewSectionReader(bytes.NewReader(head), 0, int64(len(head)))}, nil
	}
	file, err := os.CreateTemp(dir, "doric-load-*")
	if err != nil {
		return nil, err
	}
	var size int64
	if err = os.Remove(file.Name()); err == nil {
		size, err = copyOverlapped(file, io.MultiReader(bytes.NewReader(head), source))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Spooled{io.NewSectionReader(file, 0, size), file}, nil
}

// copyOverlapped is io.Copy that reads on while it writes, since nothing else can run until a spool is whole.
func copyOverlapped(to io.Writer, from io.Reader) (size int64, err error) {
	const steps, stepBytes = 4, 256 << 10
	full, free := make(chan []byte, steps), make(chan []byte, steps)
	for range steps {
		free <- make([]byte, stepBytes)
	}
	var writeErr error
	go func() {
		defer close(free)
		for step := range full {
			if _, writeErr = to.Write(step); writeErr != nil {
				return
			}
			free <- step[:stepBytes]
		}
	}()
	for step := range free {
		if err != nil {
			continue // Until the writer has ended.
		}
		n := 0
		for read := 0; n < len(step) && err == nil; n += read {
			read, err = from.Read(step[n:])
		}
		size += int64(n)
		if full <- step[:n]; err != nil {
			close(full)
		}
	}
	if err == io.EOF { // A wrapped EOF is a cut input.
		err = nil
	}
	return size, errors.Join(writeErr, err)
}

// Close frees the copy.
func (s *Spooled) Close() error {
	if s.file == nil {
		return nil
	}
	if s.Size() < 64<<20 {
		return s.file.Close()
	}
	go func() { _ = s.file.Close() }() // Dropping so many cached pages takes a while, and the file was only read.
	return nil
}
