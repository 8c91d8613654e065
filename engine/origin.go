package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/doric-db/doric/meta"
	"github.com/doric-db/doric/rowset"
)

// ErrDiverged means that bringing a copy up to date would lose what has been done to it here.
var ErrDiverged = errors.New("it is not an unchanged copy of that table")

const originKind = "origin"

// origin records how a table was imported, so that the next import can reuse its files and tell whether it has changed since.
type origin struct {
	Identity      string                  `json:"identity"`
	SchemaVersion uint32                  `json:"schema_version"`
	Versions      map[uint64]uint64       `json:"versions"` // By tablet.
	Rowsets       map[rowset.ID]rowset.ID `json:"rowsets"`  // To their IDs at the source.
	// Rows leaves out the deleted ones. It is what shows a DELETE, which makes no version, even after a compaction.
	Rows int64 `json:"rows"`
}

// originOf returns the zero origin for a table that was not imported.
func (e *Engine) originOf(t *Table) (o origin, err error) {
	data, err := e.meta.Record(originKind, strconv.FormatUint(t.id, 10))
	if data == nil {
		return o, err
	}
	err = json.Unmarshal(data, &o)
	return o, err
}

func (o *origin) save(batch *meta.Batch, t *Table) error {
	data, err := json.Marshal(o)
	batch.PutRecords(meta.Record{Kind: originKind, Name: strconv.FormatUint(t.id, 10), Value: data})
	return err
}

// forgetOrigins deletes the records of tables that have been dropped.
func (e *Engine) forgetOrigins(batch *meta.Batch) error {
	records, err := e.meta.Records(originKind)
	for _, r := range records {
		id, _ := strconv.ParseUint(r.Name, 10, 64)
		if _, gone := e.TableByID(id); gone != nil {
			batch.PutRecords(meta.Record{Kind: originKind, Name: r.Name})
		}
	}
	return err
}

// check returns ErrDiverged unless the state is an import of the given table that has had no write or ALTER since.
func (o *origin) check(s *state, identity string) error {
	same := o.Identity == identity && o.SchemaVersion == s.def.Schema.Version
	var rows int64
	for _, tb := range s.tablets {
		same = same && tb.version() == o.Versions[tb.id]
		for _, v := range tb.views {
			rows += v.Rowset.Meta().Rows() - v.Deletes.Count()
		}
	}
	if !same || rows != o.Rows {
		return fmt.Errorf("table %s.%s exists and %w; drop it, or ask to replace it", s.def.Database, s.def.Name, ErrDiverged)
	}
	return nil
}

// held returns the state's rowsets that came from the source and are in local files, by their IDs there.
func (o *origin) held(s *state) map[rowset.ID]rowset.ID {
	held := map[rowset.ID]rowset.ID{}
	for _, tb := range s.tablets {
		for _, v := range tb.views {
			if from, ok := o.Rowsets[v.Rowset.Meta().ID]; ok && v.Rowset.Meta().Files() != nil {
				held[from] = v.Rowset.Meta().ID
			}
		}
	}
	return held
}
