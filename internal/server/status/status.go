// Package status tells an operator how a node is doing: as JSON, and as a page that loads nothing from outside.
package status

import (
	"cmp"
	"embed"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/load"
	"github.com/doric-db/doric/internal/server/httpd"
)

//go:embed page
var page embed.FS

// API holds what the status is drawn from.
type API struct {
	Engine           *engine.Engine
	Loader           *load.Loader
	Version, DataDir string
	Started          time.Time
}

// Register adds the routes.
func (a API) Register(router *httpd.Router) {
	for pattern, file := range map[string]string{"/{$}": "index.html", "/status.css": "status.css", "/status.js": "status.js"} {
		router.Handle("GET "+pattern, auth.ReadOnly, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'")
			http.ServeFileFS(w, r, page, "page/"+file)
		})
	}
	router.Handle("GET /api/status", auth.ReadOnly, func(w http.ResponseWriter, _ *http.Request) {
		httpd.WriteJSON(w, http.StatusOK, a.report())
	})
	router.Handle("GET /api/status/tablets", auth.ReadOnly, a.tablets)
}

type tablet struct {
	ID        uint64   `json:"id"`
	Partition string   `json:"partition"`
	Version   uint64   `json:"version"`
	Rows      int64    `json:"rows"`
	Error     string   `json:"error,omitempty"`
	Rowsets   []rowset `json:"rowsets"`
}

type rowset struct {
	ID      string `json:"id"`
	Format  string `json:"format"`
	First   uint64 `json:"first_version"`
	Last    uint64 `json:"last_version"`
	Rows    int64  `json:"rows"`
	Deleted int64  `json:"deleted"`
	Bytes   int64  `json:"bytes"`
}

// tablets describes those of a table's tablets that have the most rowsets.
func (a API) tablets(w http.ResponseWriter, r *http.Request) {
	const mostShown = 32
	id, _ := strconv.ParseUint(r.URL.Query().Get("table_id"), 10, 64)
	table, err := a.Engine.TableByID(id)
	var infos []engine.TabletInfo
	if err == nil {
		infos, err = tabletsOf(table)
	}
	if err != nil {
		httpd.Refuse(w, r, http.StatusNotFound, err)
		return
	}
	slices.SortStableFunc(infos, func(a, b engine.TabletInfo) int { return len(b.Rowsets) - len(a.Rowsets) })
	infos = infos[:min(len(infos), mostShown)]
	slices.SortFunc(infos, func(a, b engine.TabletInfo) int { return cmp.Compare(a.ID, b.ID) })
	tablets := []tablet{}
	for _, info := range infos {
		t := tablet{info.ID, info.Partition, info.Version, info.Rows, cmp.Or(info.Cumulative.Error, info.Base.Error), []rowset{}}
		for _, rs := range info.Rowsets {
			t.Rowsets = append(t.Rowsets, rowset{rs.ID, rs.Format, rs.First, rs.Last, rs.Rows, rs.Deleted, rs.Bytes})
		}
		tablets = append(tablets, t)
	}
	httpd.WriteJSON(w, http.StatusOK, tablets)
}
