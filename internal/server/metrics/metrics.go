// Package metrics publishes the node's counters and gauges under Doris's names.
//
// It counts nothing itself. Each part of the node keeps its own Stats, which a
// scrape reads once, so a metric exists only if the thing that it counts does.
package metrics

import (
	"net/http"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Registry is the metrics of one node.
type Registry struct{ registry *prometheus.Registry }

// NewRegistry returns the metrics of the process alone.
func NewRegistry() Registry {
	r := Registry{prometheus.NewRegistry()}
	r.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	r.add(process)
	return r
}

// Handler serves a scrape.
func (r Registry) Handler() http.HandlerFunc {
	return promhttp.HandlerFor(r.registry, promhttp.HandlerOpts{}).ServeHTTP
}

func (r Registry) add(collect func(sink)) { r.registry.MustRegister(collector(collect)) }

type collector func(sink)

// Describe says nothing, which lets a collector's labels vary from scrape to scrape.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) { c(out) }

// sink takes samples. A name without a prefix gets doris_be_. Labels come as name, value, name, value.
type sink chan<- prometheus.Metric

func (s sink) gauge(name, help string, value int64, labels ...string) {
	s.send(prometheus.GaugeValue, name, help, float64(value), labels)
}

func (s sink) ratio(name, help string, part, whole int64, labels ...string) {
	s.send(prometheus.GaugeValue, name, help, float64(part)/float64(max(whole, 1)), labels)
}

func (s sink) counter(name, help string, value int64, labels ...string) {
	s.send(prometheus.CounterValue, name, help, float64(value), labels)
}

func (s sink) send(kind prometheus.ValueType, name, help string, value float64, labels []string) {
	if !strings.HasPrefix(name, "doris_") {
		name = "doris_be_" + name
	}
	fixed := prometheus.Labels{}
	for pair := range slices.Chunk(labels, 2) {
		fixed[pair[0]] = strings.ToValidUTF8(pair[1], "?")
	}
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, fixed), kind, value)
}

func one(flag bool) int64 {
	if flag {
		return 1
	}
	return 0
}
