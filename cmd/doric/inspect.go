package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/doric-db/doric/segment"
)

type inspectCommand struct {
	File string `arg:"" type:"existingfile" help:"A segment: a .dat file in a data directory."`
}

func (i *inspectCommand) Run() error {
	file, err := os.Open(i.File)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	reader, err := segment.Open(file, info.Size(), i.File, nil)
	if err != nil {
		return err
	}
	described, err := reader.Describe()
	if err != nil {
		return err
	}
	size := func(n int64) string { return humanize.IBytes(uint64(n)) }
	out := newColumns()
	out.printf("%s rows in %s\n\n", humanize.Comma(int64(reader.Rows())), size(info.Size()))
	out.printf("Column ID\tType\tNULLs\tSize\tBits a row\tDictionary\tBloom filter\tPages by encoding\n")
	for _, c := range described {
		var encodings []string
		for _, name := range slices.Sorted(maps.Keys(c.Encodings)) {
			encodings = append(encodings, fmt.Sprintf("%d %s", c.Encodings[name], name))
		}
		out.printf("%d\t%s\t%d\t%s\t%.1f\t%s\t%s\t%s\n", c.ID, printable(c.Type.String()), reader.Stats(c.ID).Nulls, size(c.Bytes),
			8*float64(c.Bytes)/float64(max(1, reader.Rows())), size(c.Dictionary), size(c.BloomBytes), strings.Join(encodings, ", "))
	}
	return errors.Join(out.Flush(), reader.Verify())
}
