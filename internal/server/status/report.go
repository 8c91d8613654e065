package status

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine"
)

// Report is the state of a node.
type Report struct {
	Version       string   `json:"version"`
	DataDir       string   `json:"data_dir"`
	UptimeSeconds float64  `json:"uptime_seconds"`
	Warnings      []string `json:"warnings"`

	Rowsets         int64 `json:"rowsets"`
	RowsetsInUse    int64 `json:"rowset_ids_in_use"`
	UnusedRowsets   int64 `json:"unused_rowsets"`
	CompactionScore int64 `json:"compaction_score"`
	OpenFiles       int64 `json:"open_files"`
	LoadedRows      int64 `json:"loaded_rows"`

	Tables []Table `json:"tables"`

	// Summary and Groups put the figures into words, the same for the page and the terminal.
	Summary string  `json:"summary"`
	Groups  []Group `json:"groups"`
}

// Table sums up a table's tablets.
type Table struct {
	ID              uint64 `json:"id"`
	Database        string `json:"database"`
	Name            string `json:"name"`
	Model           string `json:"model"`
	Rows            int64  `json:"rows"`
	Bytes           int64  `json:"bytes"`
	Tablets         int    `json:"tablets"`
	Rowsets         int    `json:"rowsets"`
	CompactionScore int    `json:"compaction_score"`
}

// Group is some facts under a title.
type Group struct {
	Title string `json:"title"`
	Facts []Fact `json:"facts"`
}

// Fact is one figure.
type Fact struct {
	Label string `json:"label"`
	Value int64  `json:"value"`
	Text  string `json:"text"`
}

func count(label string, n int64) Fact { return Fact{label, n, humanize.Comma(n)} }
func size(label string, n int64) Fact  { return Fact{label, n, humanize.IBytes(uint64(n))} }

func (a API) report() Report {
	e, loads, uptime := a.Engine.Stats(), a.Loader.Stats(), time.Since(a.Started)
	score := max(e.MaxCumulativeScore, e.MaxBaseScore)
	return Report{
		Version: a.Version, DataDir: a.DataDir, UptimeSeconds: uptime.Seconds(), Warnings: warnings(&e),
		Rowsets: e.Rowsets, RowsetsInUse: e.RowsetIDsInUse, UnusedRowsets: e.UnusedRowsets,
		CompactionScore: score, OpenFiles: e.OpenFiles, LoadedRows: loads.Rows,
		Tables:  a.tables(),
		Summary: fmt.Sprintf("version %s, serving %s, up %s", a.Version, a.DataDir, uptime.Round(time.Second)),
		Groups: []Group{
			{"Rowsets and GC", []Fact{
				count("Visible", e.Rowsets), count("Inline", e.InlineRowsets), count("Being written", e.RowsetIDsInUse),
				count("Unused, awaiting GC", e.UnusedRowsets), count("Pinned snapshots", e.Snapshots),
			}},
			{"Compaction", []Fact{
				count("Backlog (top score)", score), count("Runs", e.Cumulative.Runs+e.Base.Runs), size("Merged", e.Cumulative.Bytes+e.Base.Bytes),
				count("Failing tablets", e.FailingTablets), count("Commits delayed", e.WriteStalls),
			}},
			{"Loads", []Fact{
				count("Running", loads.Running), count("Prepared", e.PreparedTxns), count("Committed", loads.Committed),
				count("Failed", loads.Failed), size("Memory", e.LoadMemory),
			}},
			{"Disk and caches", []Fact{
				size("Data", e.Bytes), size("Free", e.DiskFree), count("Cached file handles", e.OpenFiles),
				size("Page cache", e.Pages.Bytes), count("Page cache misses", e.Pages.Misses),
			}},
		},
	}
}

func warnings(e *engine.Stats) []string {
	found := []string{}
	if e.ReadOnly {
		found = append(found, "The metadata log has failed, so the node serves reads only.")
	}
	if e.FailingTablets > 0 {
		found = append(found, fmt.Sprintf("Compaction is failing on %d tablets; the log says why.", e.FailingTablets))
	}
	return found
}

var models = [...]string{column.DuplicateKeys: "duplicate", column.UniqueKeys: "unique", column.AggregateKeys: "aggregate"}

// tables leaves out whatever is dropped while it looks.
func (a API) tables() []Table {
	summaries := []Table{}
	for _, database := range a.Engine.Databases() {
		tables, _ := a.Engine.Tables(database)
		for _, table := range tables {
			tablets, err := tabletsOf(table)
			if err != nil {
				continue
			}
			d := table.Definition()
			t := Table{ID: d.ID, Database: d.Database, Name: d.Name, Model: models[d.Schema.Model], Tablets: len(tablets)}
			for _, tablet := range tablets {
				t.Rows, t.Bytes, t.Rowsets = t.Rows+tablet.Rows, t.Bytes+tablet.Bytes, t.Rowsets+len(tablet.Rowsets)
				t.CompactionScore = max(t.CompactionScore, tablet.CumulativeScore, tablet.BaseScore)
			}
			summaries = append(summaries, t)
		}
	}
	return summaries
}

func tabletsOf(table *engine.Table) ([]engine.TabletInfo, error) {
	snapshot, err := table.Snapshot()
	if err != nil {
		return nil, err
	}
	defer snapshot.Release()
	return snapshot.Tablets(), nil
}
