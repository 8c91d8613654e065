package formattest

import (
	"archive/zip"
	"bytes"
	"errors"
	"flag"
	"io/fs"
	"math/rand/v2"
	"runtime/metrics"
	"slices"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/budget"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/columnar"
)

// maxAllocated is what the buffers that a decoder may hold without asking can take while they grow.
const maxAllocated = 512 << 20

// Options returns those under which Survive reads: with no memory to draw on.
func Options() columnar.Options { return columnar.Options{Memory: budget.New("tests", 0)} }

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// CheckAllocation fails if work allocates much.
func CheckAllocation(t testing.TB, work func()) {
	t.Helper()
	before := allocated()
	work()
	if used := allocated() - before; used > maxAllocated {
		t.Fatalf("allocated %d bytes", used)
	}
}

// Survive reads arbitrary bytes, which must give an error or well-formed batches, and cost little memory.
func Survive(t testing.TB, open Open, data []byte, hints ...column.ColumnPredicate) (rows int, err error) {
	t.Helper()
	CheckAllocation(t, func() {
		_, err = each(open, data, hints, func(b *format.Batch) error {
			if rows += b.Rows; rows > 1<<18 {
				return errors.New("enough rows")
			}
			return checkBatch(&b.Batch)
		})
	})
	if errors.Is(err, errMalformed) {
		t.Fatal(err)
	}
	return rows, err
}

var damages = flag.Int("damages", 60, "how often to cut, and to damage, each fixture")

// CheckDamage cuts a file, and changes one of its bytes, again and again. What still reads must have every row.
func CheckDamage(t *testing.T, open Open, data []byte) {
	t.Helper()
	want := ReadAll(t, open, data).Rows
	r := rand.New(rand.NewPCG(uint64(len(data)), 1))
	for range *damages {
		end := r.IntN(len(data))
		if rows, err := Survive(t, open, data[:end]); err == nil && rows != want {
			t.Fatalf("the first %d of %d bytes gave %d rows of %d, and no error", end, len(data), rows, want)
		}
		damaged, at := slices.Clone(data), r.IntN(len(data))
		damaged[at] ^= byte(1 + r.IntN(255))
		if rows, err := Survive(t, open, damaged); err == nil && rows != want {
			t.Fatalf("%#x at offset %d of %d gave %d rows of %d, and no error", damaged[at], at, len(data), rows, want)
		}
	}
}

// Fuzz runs Survive on mutations of the tiny files in seeds.zip that match a pattern: once whole,
// and once under a hint, which reads their statistics and indexes.
func Fuzz(f *testing.F, pattern string, open Open) {
	for _, data := range unzip(f, "seeds.zip", pattern) {
		f.Add(data)
	}
	const point = 7 // The seeds start with a column that counts their rows.
	hint := column.ColumnPredicate{Predicate: column.OneOf(column.Value{Int: point})}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = Survive(t, open, data)
		_, _ = Survive(t, open, data, hint)
	})
}

// CheckBombs requires the valid files in bombs.zip that match a pattern to be refused: for lack of
// memory if there is none to draw on, and else for their expansion. Each must give back what it drew.
func CheckBombs(t *testing.T, pattern string, open func([]byte, columnar.Options) (format.Reader, error)) {
	for i, data := range unzip(t, "bombs.zip", pattern) {
		_, err := Survive(t, func(data []byte) (format.Reader, error) { return open(data, Options()) }, data)
		if !errors.Is(err, budget.ErrExceeded) && !errors.Is(err, columnar.ErrExpansion) {
			t.Errorf("file %d, without memory: %v", i, err)
		}
		ample := columnar.Options{Memory: budget.New("tests", 1<<40)}
		_, err = each(func(data []byte) (format.Reader, error) { return open(data, ample) }, data, nil, func(*format.Batch) error { return nil })
		if !errors.Is(err, columnar.ErrExpansion) || ample.Memory.Used() != 0 {
			t.Errorf("file %d: %v, with %d bytes still reserved", i, err, ample.Memory.Used())
		}
	}
}

// unzip returns the files of a fixture that match a pattern.
func unzip(t testing.TB, name, pattern string) (files [][]byte) {
	t.Helper()
	packed := Fixture(t, name)
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		t.Fatal(err)
	}
	names, _ := fs.Glob(archive, pattern)
	for _, name := range names {
		data, err := fs.ReadFile(archive, name)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, data)
	}
	if len(files) == 0 {
		t.Fatalf("nothing in %s matches %s", name, pattern)
	}
	return files
}
