package admin

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/config"
	"github.com/doric-db/doric/internal/server/httpd"
	"github.com/doric-db/doric/internal/session/system"
)

// fail answers with status 200, as Doris does.
func fail(w http.ResponseWriter, err error) {
	message := err.Error()
	if errors.Is(err, engine.ErrNoTablet) {
		message = "Tablet not found"
	}
	httpd.WriteJSON(w, http.StatusOK, outcome{"Fail", message})
}

func idParameter(r *http.Request, name string) (uint64, error) {
	id, err := strconv.ParseUint(r.URL.Query().Get(name), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("the parameter %s must be a number", name)
	}
	return id, nil
}

func (a API) tablet(r *http.Request) (engine.TabletInfo, error) {
	id, err := idParameter(r, "tablet_id")
	if err != nil {
		return engine.TabletInfo{}, err
	}
	return a.Engine.Tablet(id)
}

func (a API) showCompaction(w http.ResponseWriter, r *http.Request) {
	tablet, err := a.tablet(r)
	if err != nil {
		fail(w, err)
		return
	}
	stamp := func(t time.Time) string {
		if t.IsZero() {
			t = time.Unix(0, 0)
		}
		return t.UTC().Format("2006-01-02 15:04:05.000")
	}
	rowsets := []string{}
	for _, rs := range tablet.Rowsets {
		overlap := "NONOVERLAPPING"
		if rs.Overlapping {
			overlap = "OVERLAPPING"
		}
		rowsets = append(rowsets, fmt.Sprintf("[%d-%d] %d DATA %s %s %s", rs.First, rs.Last, rs.Segments, overlap, rs.ID, system.ByteSize(rs.Bytes, 2)))
	}
	httpd.WriteJSON(w, http.StatusOK, struct {
		Policy            string   `json:"cumulative policy type"`
		Point             uint64   `json:"cumulative point"`
		CumulativeFailure string   `json:"last cumulative failure time"`
		BaseFailure       string   `json:"last base failure time"`
		CumulativeSuccess string   `json:"last cumu success time"`
		BaseSuccess       string   `json:"last base success time"`
		Error             string   `json:"last error,omitempty"`
		Rowsets           []string `json:"rowsets"`
		// A tablet's versions have no gap, and a replaced rowset serves no new reader.
		Missing []string `json:"missing_rowsets"`
		Stale   []string `json:"stale version path"`
	}{
		"size_based", tablet.CumulativePoint, stamp(tablet.Cumulative.Failure), stamp(tablet.Base.Failure),
		stamp(tablet.Cumulative.Success), stamp(tablet.Base.Success), cmp.Or(tablet.Cumulative.Error, tablet.Base.Error),
		rowsets, []string{}, []string{},
	})
}

// runCompaction answers when the compaction is done.
func (a API) runCompaction(w http.ResponseWriter, r *http.Request) {
	if err := a.compact(r); err != nil {
		fail(w, err)
		return
	}
	httpd.WriteJSON(w, http.StatusOK, outcome{"Success", "compaction task is successfully finished"})
}

func (a API) compact(r *http.Request) error {
	kind := engine.CompactionKind(r.URL.Query().Get("compact_type"))
	if !slices.Contains([]engine.CompactionKind{engine.Cumulative, engine.Base, engine.Full}, kind) {
		return errors.New("the parameter compact_type must be base, cumulative or full")
	}
	if kind != engine.Full || !r.URL.Query().Has("table_id") {
		tablet, err := a.tablet(r)
		if err != nil {
			return err
		}
		return a.Engine.CompactTablet(r.Context(), tablet.ID, kind)
	}
	id, err := idParameter(r, "table_id")
	if err != nil {
		return err
	}
	table, err := a.Engine.TableByID(id)
	if err != nil {
		return err
	}
	return table.Compact(r.Context())
}

func (a API) compactionStatus(w http.ResponseWriter, r *http.Request) {
	if !r.URL.Query().Has("tablet_id") {
		a.allCompactions(w)
		return
	}
	tablet, err := a.tablet(r)
	if err != nil {
		fail(w, err)
		return
	}
	message := "compaction task for this tablet is running"
	if tablet.Compacting == "" {
		message = "compaction task for this tablet is not running"
	}
	httpd.WriteJSON(w, http.StatusOK, struct {
		outcome
		Running bool                  `json:"run_status"`
		Tablet  uint64                `json:"tablet_id"`
		Kind    engine.CompactionKind `json:"compact_type"`
	}{outcome{"Success", message}, tablet.Compacting != "", tablet.ID, tablet.Compacting})
}

func (a API) allCompactions(w http.ResponseWriter) {
	dir := config.DataDir.In(a.Config)
	cumulative, base := []uint64{}, []uint64{}
	for id, kind := range a.Engine.Compacting() {
		if kind == engine.Cumulative {
			cumulative = append(cumulative, id)
		} else {
			base = append(base, id)
		}
	}
	httpd.WriteJSON(w, http.StatusOK, struct{ CumulativeCompaction, BaseCompaction map[string][]uint64 }{
		map[string][]uint64{dir: cumulative}, map[string][]uint64{dir: base},
	})
}
