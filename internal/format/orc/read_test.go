package orc

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/doric-db/doric/column/columntest"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/columnar"
	"github.com/doric-db/doric/internal/format/formattest"
)

func open(data []byte) (format.Reader, error) { return openWith(data, formattest.Options()) }

func openWith(data []byte, options columnar.Options) (format.Reader, error) {
	return Open(bytes.NewReader(data), int64(len(data)), options)
}

func TestBombs(t *testing.T) { formattest.CheckBombs(t, "*.orc", openWith) }

func TestValues(t *testing.T) { formattest.CheckValues(t, ".orc", open) }

func TestDamage(t *testing.T) {
	for _, data := range formattest.Fixtures(t, "*.orc") {
		formattest.CheckDamage(t, open, data)
	}
}

func FuzzRead(f *testing.F) { formattest.Fuzz(f, "*.orc", open) }

// The root of this file is a timestamp, not a struct, and was written in US/Pacific.
func TestTimestampAtTheRoot(t *testing.T) {
	got := columntest.Texts(formattest.ReadAll(t, open, formattest.Public(t, "orc/TestOrcFile.testTimestamp.orc")).Columns[0])
	want := []string{
		"2037-01-01 00:00:00.000999", "2003-01-01 00:00:00.000000", "1999-01-01 00:00:00.999999", "1995-01-01 00:00:00.688888",
		"2002-01-01 00:00:00.100000", "2010-03-02 00:00:00.000009", "2005-01-01 00:00:00.000002", "2006-01-01 00:00:00.900203",
		"2003-01-01 00:00:00.800000", "1996-08-02 00:00:00.723100", "1998-11-02 00:00:00.857340", "2008-10-02 00:00:00.000000",
	}
	if !slices.Equal(got, want) {
		t.Errorf("\n got %q\nwant %q", got, want)
	}
}

func TestPruningSkipsRows(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	c := formattest.CheckPruning(t, r, open, formattest.Fixture(t, "indexed.orc"), 200)
	if c.GroupsSkipped.Load() == 0 || c.PagesSkipped.Load() == 0 {
		t.Errorf("skipped %d stripes and %d row index entries", c.GroupsSkipped.Load(), c.PagesSkipped.Load())
	}
	formattest.CheckPruning(t, r, open, formattest.Fixture(t, "v1.orc"), 200)
}

func TestPruningPublicFiles(t *testing.T) {
	for _, name := range []string{
		"TestOrcFile.test1", "TestOrcFile.testDate1900", "TestOrcFile.testPredicatePushdown", "TestOrcFile.testStripeLevelStats",
		"TestVectorOrcFile.testLz4", "complextypes_iceberg", "decimal", "orc_index_int_string",
	} {
		formattest.CheckPruning(t, rand.New(rand.NewPCG(1, 0)), open, formattest.Public(t, "orc/"+name+".orc"), 20)
	}
}
