package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/doric-db/doric/bench/engines"
)

// The units of a measure.
const (
	milliseconds = "ms"
	seconds      = "s"
	megabytes    = "MB"
	perSecond    = "/s"
)

// measure is one figure of one engine. Less is better, except for rates.
type measure struct {
	Name, Unit string
	Value      float64
	Answer     engines.Rows `json:",omitempty"`
	// Refused holds the error of a query that the engine does not take.
	Refused string `json:",omitempty"`
}

// run is one suite on one engine. It keeps its first error, after which its steps do nothing.
type run struct {
	*options
	engineName string
	engine     engines.Engine
	client     engines.Client
	only       *regexp.Regexp
	measures   []measure
	err        error
}

// step does one thing and returns how long it took.
func (r *run) step(do func() error) time.Duration {
	start := time.Now()
	if r.err == nil {
		r.err = do()
	}
	return time.Since(start)
}

func (r *run) record(name, unit string, value float64) {
	r.measures = append(r.measures, measure{Name: name, Unit: unit, Value: value})
}

func (r *run) recordBytes(name string, read func() (int64, error)) {
	r.step(func() error {
		n, err := read()
		r.record(name, megabytes, float64(n)/1e6)
		return err
	})
}

// check attaches a query's answer to the last measure, which then counts only if the engines agree.
func (r *run) check(sql string) {
	r.step(func() (err error) {
		r.measures[len(r.measures)-1].Answer, err = r.client.Query(sql)
		return err
	})
}

func (r *run) exec(sql string) time.Duration {
	return r.step(func() error { return r.client.Run(sql) })
}

// ddl returns the statement that creates a table in this engine's dialect.
func (r *run) ddl(table string) string {
	dialect := strings.Replace(r.engineName, engines.Doric, "doris", 1)
	return regexp.MustCompile(`(?s)CREATE TABLE ` + table + ` \([^;]*`).FindString(workload("schema." + dialect))
}

// cached reads a data file into the page cache and returns its path.
func (r *run) cached(name string) string {
	path := r.path("data", name)
	r.step(func() error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, file)
		return errors.Join(err, file.Close())
	})
	return path
}

func (r *run) load(table, file string) time.Duration {
	path := r.cached(file)
	return r.step(func() error { return r.engine.Load(table, path) })
}

func (r *run) compact(table string) time.Duration {
	return r.step(func() error { return r.engine.Compact(table) })
}

// bestOf does something once to warm up, and returns the best of three more times.
func (r *run) bestOf(do func() error) time.Duration {
	r.step(do)
	return min(r.step(do), r.step(do), r.step(do))
}

// query is a named statement. A name that ends in * has too large an answer to compare.
type query struct{ name, sql string }

// queries reads a file of one query a line, each named by the first word of the
// comment above it. A line that starts with an engine's name and a colon is that engine's spelling of the query above.
func (r *run) queries(file string) (list []query) {
	var name string
	for line := range strings.Lines(workload(file + ".queries")) {
		line = strings.TrimSuffix(strings.TrimSpace(line), ";")
		if comment, ok := strings.CutPrefix(line, "-- "); ok {
			name, _, _ = strings.Cut(comment, " ")
		} else if engine, sql, _ := strings.Cut(line, ": "); engine == r.engineName {
			list[len(list)-1].sql = sql
		} else if line != "" && !slices.Contains(peers, engine) {
			list = append(list, query{name, line})
		}
	}
	return list
}

func (r *run) timeQueries(list []query) {
	for _, q := range list {
		if r.err != nil || !r.only.MatchString(q.name) {
			continue
		}
		name, large := strings.CutSuffix(q.name, "*")
		best := r.bestOf(func() error { return r.client.Run(q.sql) })
		if r.record(name, milliseconds, best.Seconds()*1e3); !large {
			r.check(q.sql)
		}
		if r.err != nil {
			r.measures[len(r.measures)-1].Refused, r.err = r.err.Error(), nil
		}
	}
}

// rate has some clients each repeat a task for a span, records their total rate, and returns the count.
func (r *run) rate(name string, clients int, span time.Duration, newTask func(engines.Client) (func(i int) error, error)) int64 {
	tasks := make([]func(int) error, clients)
	for i := range tasks {
		r.step(func() error {
			client, err := r.engine.Connect()
			if err == nil {
				tasks[i], err = newTask(client)
			}
			return err
		})
	}
	var done atomic.Int64
	elapsed := r.step(func() error {
		var group errgroup.Group
		deadline := time.Now().Add(span)
		for _, task := range tasks {
			group.Go(func() (err error) {
				for err == nil && time.Now().Before(deadline) {
					err = task(int(done.Add(1)))
				}
				return err
			})
		}
		return group.Wait()
	})
	r.record(fmt.Sprintf("%s, %d at once", name, clients), perSecond, float64(done.Load())/elapsed.Seconds())
	return done.Load()
}
