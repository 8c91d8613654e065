package upgrade

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/record"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/rowset/alpha"
	"github.com/doric-db/doric/rowset/alpha/alphatest"
	"github.com/doric-db/doric/rowset/rowsettest"
)

// oldRoot writes a storage root as Doris 0.10 would.
type oldRoot struct {
	t       testing.TB
	fs      vfs.FS
	dir     string
	tablets []*oldTablet
}

type oldTablet struct {
	*oldRoot
	header
	id int64
}

func (r *oldRoot) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *oldRoot) write(name string, data []byte) {
	name = path.Join(r.dir, name)
	r.check(r.fs.MkdirAll(path.Dir(name), 0o755))
	file, err := r.fs.Create(name, vfs.WriteCategoryUnspecified)
	r.check(err)
	_, err = file.Write(slices.Clone(data))
	r.check(err)
	r.check(file.Close())
}

// tablet adds a tablet at version 1. A column is "NAME TYPE LENGTH", then its aggregation unless it is a key.
func (r *oldRoot) tablet(id int64, keysType string, columns ...string) *oldTablet {
	t := &oldTablet{oldRoot: r, id: id, header: header{FileType: columnarFiles, KeysType: keysType, Created: 1553152125}}
	t.Deltas = []delta{{End: 1, Groups: []group{{Empty: true}}}}
	for _, text := range columns {
		t.addColumn(text)
	}
	r.tablets = append(r.tablets, t)
	return t
}

func (t *oldTablet) addColumn(text string) *headerColumn {
	c := headerColumn{Nullable: true, UniqueID: new(t.NextColumn), Precision: new(int64(9)), Scale: new(int64(3))}
	n, _ := fmt.Sscan(text, &c.Name, &c.Type, &c.Length, &c.Aggregation)
	c.Key = n == 3
	t.Columns = append(t.Columns, c)
	t.NextColumn++
	return &t.Columns[len(t.Columns)-1]
}

func (t *oldTablet) path(name string) string {
	return fmt.Sprintf("data/%d/%d/77/%s", t.id%16, t.id, name)
}

// group writes sorted rows. A space divides rows, and " / " segments; a leading "-" marks a load that deletes.
func (t *oldTablet) group(prefix string, id int64, text string) group {
	text, deletes := strings.CutPrefix(text, "- ")
	g := group{ID: id, Rows: new(int64)}
	schema := &column.Schema{}
	for _, c := range t.Columns {
		typ, _ := alpha.TypeOf(c.Type)
		schema.Columns = append(schema.Columns, column.Column{Type: typ})
	}
	for segment := range strings.SplitSeq(text, " / ") {
		batch := (&rowsettest.Tablet{T: t.t}).Parse(schema, strings.Fields(segment)...)
		var columns []alphatest.Column
		for i, c := range t.Columns {
			columns = append(columns, alphatest.Column{UniqueID: *c.UniqueID, Type: c.Type, Values: batch.Columns[i]})
			if c.Type == "CHAR" {
				columns[i].Length = int(c.Length)
			}
		}
		stem := t.path(g.stems(prefix, g.Segments)[0])
		t.write(stem+".dat", alphatest.Segment(columns, alphatest.Compression(t.id%3), 64))
		t.write(stem+".idx", alphatest.Index(deletes))
		g.Segments, *g.Rows = g.Segments+1, *g.Rows+int64(batch.Rows)
	}
	return g
}

func (t *oldTablet) delta(start, end int64, groups ...string) {
	d := delta{Start: start, End: end, Hash: 9172793704282665912}
	for id, rows := range groups {
		d.Groups = append(d.Groups, t.group(d.prefix(t.id), int64(id), rows))
	}
	t.Deltas = append(t.Deltas, d)
}

func (t *oldTablet) deleteWhere(version int64, terms ...string) {
	t.delta(version, version)
	t.Conditions = append(t.Conditions, condition{version, terms})
}

func (t *oldTablet) pending(txn int64, rows string) {
	p := pendingLoad{Txn: txn}
	p.Groups = []pendingGroup{{0, t.group(p.prefix(), 0, rows)}}
	t.Pending = append(t.Pending, p)
}

type message = alphatest.Message

func (h *header) marshal() message {
	m := message{}.Int(6, h.Created).Bool(9, h.FileType == columnarFiles).Int(10, h.NextColumn).
		Int(15, int64(slices.Index([]string{"DUP_KEYS", "UNIQUE_KEYS", "AGG_KEYS"}, h.KeysType)))
	for _, c := range h.Columns {
		cm := message{}.Bytes(1, []byte(c.Name)).Bytes(2, []byte(c.Type)).Bytes(3, []byte(c.Aggregation)).Int(4, c.Length).
			Bool(5, c.Key).Int(9, *c.Precision).Int(10, *c.Scale).Bool(11, c.Nullable).Int(12, *c.UniqueID).Bool(15, c.Bloom)
		if c.Default != nil {
			cm = cm.Bytes(6, []byte(*c.Default))
		}
		m = m.Bytes(5, cm)
	}
	for _, v := range h.Versions {
		m = m.Bytes(2, message{}.Int(1, v.Segments).Int(2, v.Start).Int(3, v.End).Int(4, v.Hash))
	}
	for _, d := range h.Deltas {
		dm := message{}.Int(1, d.Start).Int(2, d.End).Int(3, d.Hash)
		for _, g := range d.Groups {
			dm = dm.Bytes(5, message{}.Int(1, g.ID).Int(2, g.Segments).Int(5, orElse(g.Rows, 0)).Bool(7, g.Empty))
		}
		m = m.Bytes(16, dm)
	}
	for _, p := range h.Pending {
		pm := message{}.Int(2, p.Txn)
		for _, g := range p.Groups {
			pm = pm.Bytes(4, message{}.Int(1, g.PendingID).Int(2, g.Segments))
		}
		if p.Condition != nil {
			pm = pm.Bytes(5, message{}.Int(1, 0))
		}
		m = m.Bytes(17, pm)
	}
	for _, c := range h.Conditions {
		cm := message{}.Int(1, c.Version)
		for _, term := range c.Terms {
			cm = cm.Bytes(2, []byte(term))
		}
		m = m.Bytes(13, cm)
	}
	return m
}

var headerKinds = []string{"store", "hdr", "json"}

// finish writes the headers in one of headerKinds.
func (r *oldRoot) finish(kind string) {
	var writes [][]byte
	for i, t := range r.tablets {
		switch kind {
		case "json":
			data, err := json.Marshal(t.header)
			r.check(err)
			r.write(t.path("olap_header.json"), data)
		case "hdr":
			r.write(t.path(fmt.Sprintf("%d.hdr", t.id)), alphatest.Frame(4, t.marshal(), nil, 0))
		default:
			batch := append(binary.LittleEndian.AppendUint64(nil, uint64(i+1)), 1, 0, 0, 0, 5, 2)
			for _, b := range [][]byte{fmt.Appendf(nil, "hdr_%d_77", t.id), t.marshal()} {
				batch = append(binary.AppendUvarint(batch, uint64(len(b))), b...)
			}
			writes = append(writes, batch)
		}
	}
	if kind == "store" {
		r.write("meta/CURRENT", []byte("MANIFEST-000002\n"))
		r.writeLog("meta/MANIFEST-000002", []byte("\xc8\x01\x02\xc9\x01\x04meta\x02\x03"))
		r.writeLog("meta/000003.log", writes...)
	}
}

func (r *oldRoot) writeLog(name string, records ...[]byte) {
	var log bytes.Buffer
	w := record.NewWriter(&log)
	for _, data := range records {
		_, err := w.WriteRecord(data)
		r.check(err)
	}
	r.check(w.Close())
	r.write(name, log.Bytes())
}

// tree returns each file under dir with its contents. It also syncs them all.
func tree(t testing.TB, fs vfs.FS, dir string) map[string]string {
	r, files := &oldRoot{t: t}, map[string]string{}
	info, err := fs.Stat(dir)
	r.check(err)
	file, err := fs.Open(dir)
	r.check(err)
	defer file.Close()
	if r.check(file.Sync()); !info.IsDir() {
		data, err := (&root{fs: fs}).readFile(dir)
		r.check(err)
		return map[string]string{dir: string(data)}
	}
	names, err := fs.List(dir)
	r.check(err)
	for _, name := range names {
		maps.Copy(files, tree(t, fs, path.Join(dir, name)))
	}
	return files
}

// served is an upgraded root with an engine on it.
type served struct {
	*oldRoot
	*engine.Engine
}

func (r *oldRoot) engineOptions() engine.Options {
	return engine.Options{FS: r.fs, Manual: true, Logger: slog.New(slog.DiscardHandler)}
}

// serve checks the directory as doric check does, and opens it for f.
func (r *oldRoot) serve(f func(served)) {
	r.t.Helper()
	report, err := engine.Check(r.t.Context(), r.dir, r.engineOptions())
	if r.check(err); len(report.Problems)+len(report.Orphans) > 0 {
		r.t.Fatalf("check: %+v", report)
	}
	e, err := engine.Open(r.dir, r.engineOptions())
	r.check(err)
	defer func() { r.check(e.Close()) }()
	f(served{r, e})
}

func (s served) table(id int64) *engine.Table {
	table, err := s.Table(DefaultDatabase, fmt.Sprintf("tablet_%d", id))
	s.check(err)
	return table
}

// read returns a table's rows, sorted: all, or those that match the hints.
func (s served) read(table *engine.Table, hints ...column.ColumnPredicate) *column.Batch {
	snapshot, err := table.Snapshot()
	s.check(err)
	defer snapshot.Release()
	schema, scan := snapshot.Definition().Schema, engine.Scan{Hints: hints}
	for i := range schema.Visible() {
		scan.Columns = append(scan.Columns, i)
	}
	source, err := snapshot.Source(context.Background(), scan)
	s.check(err)
	all, cursor := column.NewBatch(schema.Types()[:len(scan.Columns)]), source.NewCursor(s.t.Context())
	defer cursor.Close()
	for morsel := range source.Morsels() {
		s.check(cursor.Seek(morsel))
		block, err := cursor.Next()
		for ; block != nil; block, err = cursor.Next() {
			mask := column.Mask(nil).Fill(block.Rows())
			if live := block.Live(); live != nil {
				mask.And(live)
			}
			for _, hint := range hints {
				s.check(block.Filter(hint.Column, &hint.Predicate, mask))
			}
			rows := mask.AppendRows([]uint32{})
			for col, to := range all.Columns {
				v, err := block.Read(col, rows)
				s.check(err)
				to.AppendRange(v, 0, v.Len())
			}
		}
		s.check(err)
	}
	sorted := column.NewBatch(all.Types())
	sorted.AppendRows(all, new(column.Sorter).Sort(all.Columns, nil))
	return sorted
}

func (s served) expect(id int64, want string) {
	s.t.Helper()
	var rows []string
	for batch := s.read(s.table(id)); len(rows) < batch.Rows; {
		rows = append(rows, rowsettest.Print(batch.Columns, len(rows)))
	}
	if got := strings.Join(rows, " "); got != want {
		s.t.Fatalf("tablet %d:\n got %s\nwant %s", id, got, want)
	}
}

// load commits rows that include any hidden columns.
func (s served) load(id int64, rows ...string) {
	table := s.table(id)
	s.commit(table, (&rowsettest.Tablet{T: s.t}).Parse(table.Definition().Schema, rows...))
}

func (s served) commit(table *engine.Table, batch *column.Batch) {
	txn, err := table.Begin(engine.TxnOptions{})
	s.check(err)
	sender := txn.NewSender()
	_, err = sender.Write(s.t.Context(), batch)
	s.check(err)
	_, err = sender.Close(s.t.Context())
	s.check(err)
	s.check(txn.Commit(s.t.Context()))
}
