package streamload

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/server/httpd"
)

type decision struct {
	Status  string `json:"status"`
	Message string `json:"msg"`
}

// decide commits or aborts a two-phase load.
func (s *Server) decide(w http.ResponseWriter, r *http.Request) {
	operation := strings.ToLower(r.Header.Get("txn_operation"))
	id, err := s.apply(r, operation)
	if err != nil {
		writeJSON(w, &decision{StatusFail, detailPrefix + err.Error()})
		return
	}
	writeJSON(w, &decision{StatusSuccess, fmt.Sprintf("transaction [%d] %s successfully.", id, operation)})
}

func (s *Server) apply(r *http.Request, operation string) (id uint64, err error) {
	ref := engine.TxnRef{Database: r.PathValue("db"), Label: r.Header.Get("label")}
	if text := r.Header.Get("txn_id"); text != "" {
		if ref.ID, err = strconv.ParseUint(text, 10, 64); err != nil || ref.ID == 0 {
			return 0, fmt.Errorf("transaction [%s] not found", text)
		}
	} else if ref.Label == "" {
		return 0, errors.New("the header txn_id or label is needed")
	}
	switch operation {
	case "commit":
		if id, err = s.engine.CommitPrepared(r.Context(), ref); err == nil {
			s.commits.Add(1)
		}
	case "abort":
		// A load that is still running counts its own rollback.
		info, _ := s.engine.Txn(ref)
		if id, err = s.engine.AbortTxn(ref); err == nil && info.State == engine.Prepared {
			s.rollbacks.Add(1)
		}
	default:
		err = fmt.Errorf("txn_operation must be commit or abort, not %q", operation)
	}
	return id, err
}

func (s *Server) loadState(w http.ResponseWriter, r *http.Request) {
	ref := engine.TxnRef{Database: r.PathValue("db"), Label: cmp.Or(r.URL.Query().Get("label"), r.Header.Get("label"))}
	info, err := s.engine.Txn(ref)
	if ref.Label == "" {
		err = errors.New("the parameter label is needed")
	}
	if err != nil {
		writeJSON(w, &httpd.Wrapped[string]{Message: "Error", Code: 1, Data: err.Error()})
		return
	}
	writeJSON(w, &httpd.Wrapped[string]{Message: "success", Data: string(info.State)})
}
