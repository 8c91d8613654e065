package clients

import (
	"testing"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/exporter/dorisexporter"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// TestOpenTelemetry lets the Collector's exporter make its tables and fill them, and reads them back.
func TestOpenTelemetry(t *testing.T) {
	n, factory, now := start(t), dorisexporter.NewFactory(), pcommon.NewTimestampFromTime(time.Now())
	config := factory.CreateDefaultConfig().(*dorisexporter.Config)
	config.Endpoint, config.MySQLEndpoint, config.Username, config.Password = "http://"+n.http, n.mysql, "app", password
	config.TimeZone, config.Enabled, config.QueueSettings = "UTC", false, configoptional.None[exporterhelper.QueueBatchConfig]()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	check(config.Validate())
	ctx, settings := t.Context(), exportertest.NewNopSettings(factory.Type())
	logs, traces := must(factory.CreateLogs(ctx, settings, config)), must(factory.CreateTraces(ctx, settings, config))
	metrics := must(factory.CreateMetrics(ctx, settings, config))
	for _, exporter := range []component.Component{logs, traces, metrics} {
		check(exporter.Start(ctx, componenttest.NewNopHost()))
		defer func() { check(exporter.Shutdown(ctx)) }()
	}

	check(logs.ConsumeLogs(ctx, someLogs(now)))
	n.expect(`SELECT concat(service_name, ' ', body, ' ', CAST(log_attributes['status'] AS INT)) FROM otel.otel_logs`, "cart out of tea 503")
	check(traces.ConsumeTraces(ctx, someTraces(now)))
	n.expect(`SELECT concat(span_name, ' ', duration, ' ', events[1].attributes['try']) FROM otel.otel_traces`, "checkout 1000 2")
	check(metrics.ConsumeMetrics(ctx, someMetrics(now)))
	n.expect(`SELECT value FROM otel.otel_metrics_gauge`, "0.5")
	n.expect(`SELECT value FROM otel.otel_metrics_sum`, "7")
	n.expect(`SELECT bucket_counts FROM otel.otel_metrics_histogram`, "[1, 2]")
	n.expect(`SELECT count FROM otel.otel_metrics_exponential_histogram`, "3")
	n.expect(`SELECT quantile_values[1].value FROM otel.otel_metrics_summary`, "9")
}

func someLogs(now pcommon.Timestamp) plog.Logs {
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", "cart")
	record := resource.ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	record.SetTimestamp(now)
	record.Body().SetStr("out of tea")
	record.Attributes().PutInt("status", 503)
	return logs
}

func someTraces(now pcommon.Timestamp) ptrace.Traces {
	traces := ptrace.NewTraces()
	span := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty()
	span.SetName("checkout")
	span.SetStartTimestamp(now)
	span.SetEndTimestamp(now + pcommon.Timestamp(time.Millisecond))
	event := span.Events().AppendEmpty()
	event.SetTimestamp(now)
	event.Attributes().PutStr("try", "2")
	span.Links().AppendEmpty().Attributes().PutStr("kind", "parent")
	return traces
}

func someMetrics(now pcommon.Timestamp) pmetric.Metrics {
	metrics := pmetric.NewMetrics()
	all := metrics.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics()

	gauge := all.AppendEmpty().SetEmptyGauge().DataPoints().AppendEmpty()
	gauge.SetTimestamp(now)
	gauge.SetDoubleValue(0.5)
	gauge.Exemplars().AppendEmpty().SetDoubleValue(1)

	sum := all.AppendEmpty().SetEmptySum().DataPoints().AppendEmpty()
	sum.SetTimestamp(now)
	sum.SetIntValue(7)

	histogram := all.AppendEmpty().SetEmptyHistogram().DataPoints().AppendEmpty()
	histogram.SetTimestamp(now)
	histogram.BucketCounts().FromRaw([]uint64{1, 2})
	histogram.ExplicitBounds().FromRaw([]float64{10})

	exponential := all.AppendEmpty().SetEmptyExponentialHistogram().DataPoints().AppendEmpty()
	exponential.SetTimestamp(now)
	exponential.SetCount(3)

	summary := all.AppendEmpty().SetEmptySummary().DataPoints().AppendEmpty()
	summary.SetTimestamp(now)
	summary.QuantileValues().AppendEmpty().SetValue(9)
	return metrics
}
