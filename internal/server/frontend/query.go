package frontend

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/server/httpd"
	"github.com/doric-db/doric/internal/session"
)

// A reply's code comes before its rows, so the whole result is held until the statement ends.
const maxRequestBytes, maxResultBytes = 16 << 20, 16 << 20

type queryResult struct {
	Type string            `json:"type"`
	Meta []resultColumn    `json:"meta,omitzero"`
	Rows []json.RawMessage `json:"data,omitzero"`
	Time int64             `json:"time"`
	size int
}

type resultColumn struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func (a API) query(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	result := &queryResult{Type: "exec_status"}
	err := a.execute(w, r, result)
	result.Time = time.Since(start).Milliseconds()
	reply(w, result, err)
}

func (a API) execute(w http.ResponseWriter, r *http.Request, result *queryResult) error {
	var request struct {
		Statement string `json:"stmt"`
	}
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes)).Decode(&request); err != nil {
		return fmt.Errorf(`the body must be {"stmt": "SQL"}: %w`, err)
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{}) // It would cancel a long statement.
	s := a.Sessions.Open(httpd.User(r), session.Client{Address: r.RemoteAddr})
	defer s.Close()
	if err := s.Use(r.PathValue("db")); err != nil {
		return err
	}
	_, err := s.Execute(r.Context(), request.Statement, result)
	return err
}

// Begin implements session.Sink.
func (q *queryResult) Begin(header *session.Header) error {
	q.Type, q.Rows = "result_set", []json.RawMessage{}
	for _, f := range header.Fields {
		q.Meta = append(q.Meta, resultColumn{f.Name, internalName(f.Type)})
	}
	return nil
}

// Write implements session.Sink.
func (q *queryResult) Write(batch *column.Batch) error {
	for i := range batch.Rows {
		row := []byte{'['}
		for _, v := range batch.Columns {
			row = append(column.AppendJSON(row, v, i), ',')
		}
		row[len(row)-1] = ']'
		if q.size += cap(row) + 24; q.size > maxResultBytes {
			return fmt.Errorf("the result is over %d MiB: add a LIMIT, or use the MySQL or Flight port", maxResultBytes>>20)
		}
		q.Rows = append(q.Rows, row)
	}
	return nil
}
