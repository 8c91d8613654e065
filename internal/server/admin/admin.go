// Package admin serves the operator's calls of Doris's back end: health, settings and compaction.
package admin

import (
	"log/slog"
	"maps"
	"net/http"
	"net/http/pprof"
	"slices"
	"strconv"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/config"
	"github.com/doric-db/doric/internal/server/httpd"
)

// API holds what the calls act on.
type API struct {
	Engine *engine.Engine
	Config *config.Config
	Logger *slog.Logger
}

// Register adds the routes.
func (a API) Register(router *httpd.Router) {
	router.Add("GET /api/health", httpd.Route{Role: auth.ReadOnly, Handler: health, Public: func() bool { return true }})
	router.Handle("GET /api/show_config", auth.Admin, a.showConfig)
	router.Handle("POST /api/update_config", auth.Admin, a.updateConfig)
	router.Handle("GET /api/compaction/show", auth.ReadOnly, a.showCompaction)
	router.Handle("GET /api/compaction/run_status", auth.ReadOnly, a.compactionStatus)
	router.Handle("POST /api/compaction/run", auth.Admin, a.runCompaction)
	router.Handle("GET /debug/pprof/", auth.Admin, pprof.Index)
	router.Handle("GET /debug/pprof/profile", auth.Admin, pprof.Profile)
	router.Handle("GET /debug/pprof/trace", auth.Admin, pprof.Trace)
}

type outcome struct {
	Status  string `json:"status"`
	Message string `json:"msg"`
}

func health(w http.ResponseWriter, _ *http.Request) {
	httpd.WriteJSON(w, http.StatusOK, outcome{"OK", "OK"})
}

func (a API) showConfig(w http.ResponseWriter, r *http.Request) {
	rows := [][4]string{}
	for _, e := range a.Config.Entries() {
		if wanted := r.URL.Query().Get("conf_item"); wanted == "" || wanted == e.Name {
			rows = append(rows, [4]string{e.Name, e.Type, e.Value, strconv.FormatBool(e.Mutable)})
		}
	}
	httpd.WriteJSON(w, http.StatusOK, rows)
}

func (a API) updateConfig(w http.ResponseWriter, r *http.Request) {
	type result struct {
		Name string `json:"config_name"`
		outcome
	}
	changes, results := r.URL.Query(), []result{}
	persist := changes.Get("persist") == "true"
	changes.Del("persist")
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		err := a.Config.Update(name, changes.Get(name))
		if err == nil {
			a.Logger.Info("setting changed", "name", name, "value", changes.Get(name), "user", httpd.User(r).Name)
		}
		if err == nil && persist {
			err = a.Config.Persist(config.DataDir.In(a.Config), name)
		}
		if err != nil {
			results = append(results, result{name, outcome{"BAD", err.Error()}})
		} else {
			results = append(results, result{name, outcome{"OK", ""}})
		}
	}
	httpd.WriteJSON(w, http.StatusOK, results)
}
