package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/doric-db/doric/bench/engines"
)

// line is one measure of every engine that took it.
type line struct {
	suite      *suite
	name, unit string
	by         map[string]measure
}

type results []*line

func (r *results) add(s *suite, engine string, measures []measure) {
	for _, m := range measures {
		i := slices.IndexFunc(*r, func(l *line) bool { return l.suite == s && l.name == m.Name })
		if i < 0 {
			i, *r = len(*r), append(*r, &line{s, m.Name, m.Unit, map[string]measure{}})
		}
		(*r)[i].by[engine] = m
	}
}

var peers = []string{engines.DuckDB, engines.ClickHouse}

func (l *line) value(engine string) (float64, bool) {
	m, taken := l.by[engine]
	return m.Value, taken && m.Refused == ""
}

// ratio says how many times better Doric is than the better peer. Queries get
// 1 ms added to both sides, so that the quickest do not rule a mean.
func (l *line) ratio() (float64, bool) {
	ratio := math.Inf(1)
	ours, taken := l.value(engines.Doric)
	for _, peer := range peers {
		switch theirs, ok := l.value(peer); {
		case !ok:
		case l.unit == perSecond:
			ratio = min(ratio, ours/theirs)
		case l.unit == milliseconds:
			ratio = min(ratio, (theirs+1)/(ours+1))
		default:
			ratio = min(ratio, theirs/ours)
		}
	}
	return ratio, taken && !math.IsInf(ratio, 1)
}

func (r results) disagreements() (err error) {
	for _, l := range r {
		ours, ok := l.by[engines.Doric]
		if ours.Refused != "" {
			fmt.Fprintf(os.Stderr, "%s was refused: %s\n", l.name, ours.Refused)
		}
		for _, peer := range peers {
			if theirs, compared := l.by[peer]; ok && compared && ours.Refused+theirs.Refused == "" {
				if difference := engines.Differ(ours.Answer, theirs.Answer); difference != "" {
					err = errors.Join(err, fmt.Errorf("%s differs from %s: %s", l.name, peer, difference))
				}
			}
		}
	}
	return err
}

// row is a line ready to print.
type row struct {
	name  string
	cells [3]string
	ratio float64 // 0 when there is none.
	cost  float64 // Doric's time or bytes, or its time for each of a rate's operations.
}

var allEngines = [3]string{engines.Doric, engines.DuckDB, engines.ClickHouse}

func figure(value float64, unit string) string {
	if unit != perSecond {
		unit = " " + unit
	}
	return strconv.FormatFloat(value, 'f', min(2, max(0, 2-int(math.Floor(math.Log10(value))))), 64) + unit
}

func (l *line) row() row {
	out := row{name: l.name}
	for i, engine := range allEngines {
		if value, ok := l.value(engine); ok {
			out.cells[i] = figure(value, l.unit)
		} else if l.by[engine].Refused != "" {
			out.cells[i] = "refused"
		}
	}
	if ratio, ok := l.ratio(); ok {
		out.ratio = ratio
	}
	if out.cost, _ = l.value(engines.Doric); l.unit == perSecond {
		out.cost = 1 / out.cost
	}
	return out
}

// mean is the geometric mean of the queries that Doric and a peer both took.
func mean(title string, queries []*line) row {
	queries = slices.DeleteFunc(slices.Clone(queries), func(l *line) bool { _, ok := l.ratio(); return !ok })
	of := func(value func(*line) (float64, bool)) float64 {
		var logs float64
		for _, l := range queries {
			x, ok := value(l)
			if !ok {
				return 0
			}
			logs += math.Log(x)
		}
		return math.Exp(logs / float64(len(queries)))
	}
	out := row{name: fmt.Sprintf("%s, mean of %d", title, len(queries)), ratio: of((*line).ratio)}
	out.cost = of(func(l *line) (float64, bool) { return l.value(engines.Doric) })
	for i, engine := range allEngines {
		if x := of(func(l *line) (float64, bool) { return l.value(engine) }); x > 0 {
			out.cells[i] = figure(x, milliseconds)
		}
	}
	return out
}

// split returns a suite's queries, and its rows of the main table.
func (r results) split(s *suite) (queries []*line, summary []row) {
	for _, l := range r {
		if l.suite == s && l.unit == milliseconds {
			queries = append(queries, l)
		} else if l.suite == s {
			summary = append(summary, l.row())
		}
	}
	if slices.ContainsFunc(queries, func(l *line) bool { _, compared := l.ratio(); return compared }) {
		summary = append(summary, mean(s.title, queries))
	}
	return queries, summary
}
