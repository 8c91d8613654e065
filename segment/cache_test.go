package segment

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/doric-db/doric/column"
)

type countedFile struct {
	io.ReaderAt
	reads, bytes atomic.Int64
}

func (f *countedFile) ReadAt(dst []byte, offset int64) (int, error) {
	f.reads.Add(1)
	f.bytes.Add(int64(len(dst)))
	return f.ReaderAt.ReadAt(dst, offset)
}

// The columns of logBatch.
const (
	serialColumn = iota
	idColumn
	sessionColumn
	messageColumn
)

func logBatch(rows int) *column.Batch {
	r, number, text := rand.New(rand.NewPCG(1, 8)), column.Of(column.BigInt), column.Of(column.String)
	b := column.NewBatch([]column.Type{number, number, text, text})
	for b.Rows = 0; b.Rows < rows; b.Rows++ {
		b.Columns[serialColumn].AppendInt(int64(b.Rows*5 + r.IntN(5)))
		b.Columns[idColumn].AppendInt(r.Int64())
		b.Columns[sessionColumn].AppendString(fmt.Sprintf("%016x", column.HashInt(int64(b.Rows/3+r.IntN(9)))))
		b.Columns[messageColumn].AppendString(fmt.Sprint("served request ", r.IntN(1e6), " in ", r.IntN(900), " ms"))
	}
	return b
}

var logs = sync.OnceValue(func() *column.Batch { return logBatch(10 * column.BlockRows) })

// openLogs returns a cursor on a segment of logs, and the file under it with nothing counted yet.
func openLogs(t testing.TB, cache *Cache) (*Cursor, *countedFile) {
	columns, ids := columnsOf(logs())
	data := write(t, new(Writer), columns, logs(), nil, WriterOptions{Keys: 1, Unique: true})
	c, file := new(Cursor), &countedFile{ReaderAt: bytes.NewReader(data)}
	c.Bind(must(Open(file, int64(len(data)), "logs", cache)), ids)
	file.reads.Store(0)
	file.bytes.Store(0)
	return c, file
}

// scan reads a column afresh, and returns its last vector.
func scan(c *Cursor, col int) (v *column.Vector) {
	r := c.reader
	c.Bind(nil, c.ids)
	c.Bind(r, c.ids)
	for block := range r.Blocks() {
		c.Seek(block)
		v = must(c.Read(col, nil))
	}
	return v
}

func TestScanReadsAdjacentPagesTogetherAndOnce(t *testing.T) {
	cache := cacheOf(1 << 30)
	c, file := openLogs(t, cache)
	for range 3 {
		scan(c, idColumn)
	}
	c.Bind(nil, nil)
	if stats := cache.Stats(); file.reads.Load() != 2 || stats.Misses != 10 || stats.Hits != 20 {
		t.Errorf("%d reads, want the index and the pages; %+v", file.reads.Load(), stats)
	}
}

func TestNoFillLeavesTheCacheAlone(t *testing.T) {
	cache := cacheOf(1 << 30)
	c, _ := openLogs(t, cache)
	c.NoFill = true
	for col := range 4 {
		scan(c, col)
		scan(c, col)
	}
	if stats := cache.Stats(); stats.Bytes != 0 {
		t.Errorf("%+v", stats)
	}
}

func TestMergeReadsLittleMoreThanItsBlock(t *testing.T) {
	c, file := openLogs(t, nil)
	c.NoFill = true
	c.Seek(3)
	for col, want := range logs().Columns {
		sameRows(t, must(c.Read(col, nil)), want.Slice(3*column.BlockRows, 4*column.BlockRows))
	}
	if read := file.bytes.Load(); read > c.reader.size/5 {
		t.Errorf("read %d of %d bytes for a tenth of the rows", read, c.reader.size)
	}
}

func TestDecodedTextAndDictionariesAreShared(t *testing.T) {
	c, _ := openLogs(t, cacheOf(1<<30))
	if first := scan(c, sessionColumn).Dict; first == nil || scan(c, sessionColumn).Dict != first {
		t.Error("the dictionary was decoded twice")
	}
	once, twice := scan(c, messageColumn), scan(c, messageColumn)
	if once == twice || scan(c, messageColumn) != twice {
		t.Error("text should be kept from its second scan on")
	}
}

func TestOneRowReadsOnePageOfItsDictionary(t *testing.T) {
	c, file := openLogs(t, cacheOf(1<<30))
	c.Seek(3)
	v := must(c.Read(sessionColumn, []uint32{7}))
	sameRows(t, v, logs().Columns[sessionColumn].Slice(3*column.BlockRows+7, 3*column.BlockRows+8))
	read := file.bytes.Load()
	if info := must(c.reader.Describe())[sessionColumn]; v.Dict != nil || read > info.Dictionary/2 {
		t.Errorf("read %d bytes for one row of %+v", read, info)
	}
}

func TestIdentifiersGetBloomFilters(t *testing.T) {
	c, file := openLogs(t, nil)
	for col, info := range must(c.reader.Describe()) {
		if want := col == idColumn || col == sessionColumn; (info.BloomBytes > 0) != want {
			t.Errorf("column %d: %+v", col, info)
		}
	}
	c.Seek(0)
	c.Stats(idColumn)
	file.reads.Store(0)
	const needles = 200
	for i := range needles {
		p, mask := column.OneOf(column.Value{Int: int64(column.HashInt(int64(i+1)) >> 1)}), column.Mask{}.Fill(c.Rows())
		c.columns[idColumn].root.forget()
		if err := c.Filter(idColumn, &p, mask); err != nil || !mask.Empty() {
			t.Fatalf("%d rows match: %v", mask.Count(), err)
		}
	}
	if pageReads := file.reads.Load() - needles; pageReads > needles/6 {
		t.Errorf("%d of %d absent values passed the filter", pageReads, needles)
	}
}

func TestHotPagesOutliveAScan(t *testing.T) {
	cache := cacheOf(400 << 10)
	c, file := openLogs(t, cache)
	var hot Cursor
	for block := range c.reader.Blocks() {
		before := file.reads.Load()
		hot.Bind(c.reader, c.ids)
		hot.Seek(0)
		must(hot.Read(serialColumn, []uint32{1}))
		hot.Bind(nil, nil)
		if block > 0 && file.reads.Load() > before {
			t.Fatalf("the hot page was evicted by block %d", block)
		}
		c.Seek(9 - block)
		must(c.Read(idColumn, []uint32{1}))
	}
	if stats := cache.Stats(); stats.Evictions == 0 || stats.Bytes > stats.Limit {
		t.Errorf("%+v", stats)
	}
}

func TestConcurrentReadersUnderEviction(t *testing.T) {
	cache := cacheOf(1 << 20)
	shared, _ := openLogs(t, cache)
	var readers sync.WaitGroup
	for worker := range uint64(4) {
		readers.Go(func() {
			r := rand.New(rand.NewPCG(worker, 9))
			var c Cursor
			for range 60 {
				block, col, rows := r.IntN(10), r.IntN(4), randomRows(r, column.BlockRows)
				c.Bind(shared.reader, shared.ids)
				c.Seek(block)
				v := must(c.Read(col, rows))
				for i, row := range rows {
					if column.Compare(v, i, logs().Columns[col], block*column.BlockRows+int(row)) != 0 {
						t.Errorf("column %d, block %d: row %d is wrong", col, block, row)
						return
					}
				}
			}
			shared.reader.Close()
		})
	}
	if readers.Wait(); cache.Stats().Bytes != 0 {
		t.Errorf("a closed reader holds %+v", cache.Stats())
	}
}
