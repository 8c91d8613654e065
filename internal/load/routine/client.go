package routine

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/doric-db/doric/filecache/objstore"
	"github.com/doric-db/doric/internal/load/smallfile"
	"github.com/doric-db/doric/internal/query/sql"
)

// Keys of FROM KAFKA. Those that start with ClientPrefix have librdkafka's names.
const (
	brokersKey        = "kafka_broker_list"
	topicKey          = "kafka_topic"
	partitionsKey     = "kafka_partitions"
	offsetsKey        = "kafka_offsets"
	ClientPrefix      = "property."
	defaultOffsetsKey = ClientPrefix + "kafka_default_offsets"
	passwordKey       = ClientPrefix + "sasl.password"
)

var (
	clientProperties = []string{
		"client.id", "isolation.level", "kafka_default_offsets", "sasl.mechanism", "sasl.mechanisms", "sasl.password", "sasl.username",
		"security.protocol", "ssl.ca.location", "ssl.certificate.location", "ssl.key.location",
		// These change nothing.
		"api.version.request", "fetch.max.bytes", "fetch.message.max.bytes", "fetch.min.bytes", "fetch.wait.max.ms", "group.id",
		"heartbeat.interval.ms", "max.partition.fetch.bytes", "max.poll.interval.ms", "queued.min.messages", "request.timeout.ms",
		"session.timeout.ms", "socket.timeout.ms",
	}
	// fixedProperties are taken only with the value that describes what a job does.
	fixedProperties = map[string]string{
		"auto.offset.reset": "error", "enable.auto.commit": "false", "enable.ssl.certificate.verification": "true",
		"ssl.endpoint.identification.algorithm": "https",
	}
)

func checkKafka(properties sql.Properties) error {
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		name, isClients := strings.CutPrefix(key, ClientPrefix)
		if only, fixed := fixedProperties[name]; isClients && fixed {
			if !strings.EqualFold(properties[key], only) {
				return fmt.Errorf("%s can only be %q", key, only)
			}
		} else if (!isClients || !slices.Contains(clientProperties, name)) && !slices.Contains([]string{brokersKey, topicKey, partitionsKey, offsetsKey}, key) {
			return fmt.Errorf("unknown or unsupported Kafka property %q", key)
		}
	}
	if properties[brokersKey] == "" || properties[topicKey] == "" {
		return errors.New("FROM KAFKA needs kafka_broker_list and kafka_topic")
	}
	return nil
}

func splitList(list string) (items []string) {
	for item := range strings.SplitSeq(list, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

const (
	// fetchBytes bounds what a job asks of a broker at once, before it is decompressed.
	fetchBytes = 4 << 20
	// maxRecordBatchBytes bounds one of a producer's batches once it is decompressed. They are commonly 1 MiB at most.
	maxRecordBatchBytes = 128 << 20
)

func (j Job) client(name string) string { return j.Kafka[ClientPrefix+name] }

// newClient returns a client that is not yet connected, and consumes nothing.
func (j Job) newClient(files *smallfile.Store) (*kgo.Client, error) {
	if err := checkKafka(j.Kafka); err != nil {
		return nil, err
	}
	dialer := objstore.NewDialer()
	options := []kgo.Opt{
		kgo.SeedBrokers(splitList(j.Kafka[brokersKey])...), kgo.ClientID(cmp.Or(j.client("client.id"), "doric")),
		kgo.Dialer(dialer.DialContext), kgo.DisableClientMetrics(), kgo.MetadataMinAge(time.Second / 2), kgo.RequestRetries(2),
		kgo.FetchMaxBytes(fetchBytes), kgo.MaxDecompressBatchBytes(maxRecordBatchBytes), kgo.FetchMaxWait(time.Second / 2),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.KeepControlRecords(), // They take offsets, so a job is not caught up until it is past them.
	}
	switch level := strings.ToLower(j.client("isolation.level")); level {
	case "", "read_committed":
		options = append(options, kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	case "read_uncommitted":
	default:
		return nil, fmt.Errorf("isolation.level must be read_committed or read_uncommitted, not %q", level)
	}
	protocol := strings.ToLower(cmp.Or(j.client("security.protocol"), "plaintext"))
	if !slices.Contains([]string{"plaintext", "ssl", "sasl_plaintext", "sasl_ssl"}, protocol) {
		return nil, fmt.Errorf("security.protocol must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL, not %q", protocol)
	}
	if strings.HasSuffix(protocol, "ssl") {
		config, err := j.tlsConfig(files)
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.Dialer((&tls.Dialer{NetDialer: dialer, Config: config}).DialContext))
	} else if j.client("ssl.ca.location")+j.client("ssl.key.location") != "" {
		return nil, errors.New("certificates need security.protocol SSL or SASL_SSL")
	}
	if strings.HasPrefix(protocol, "sasl") {
		mechanism, err := j.mechanism()
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.SASL(mechanism))
	}
	return kgo.NewClient(options...)
}

func (j Job) mechanism() (sasl.Mechanism, error) {
	user, password := j.client("sasl.username"), j.Kafka[passwordKey]
	switch name := strings.ToUpper(cmp.Or(j.client("sasl.mechanism"), j.client("sasl.mechanisms"))); name {
	case "PLAIN":
		return plain.Auth{User: user, Pass: password}.AsMechanism(), nil
	case "SCRAM-SHA-256":
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism(), nil
	case "SCRAM-SHA-512":
		return scram.Auth{User: user, Pass: password}.AsSha512Mechanism(), nil
	default:
		return nil, fmt.Errorf("sasl.mechanism must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512, not %q", name)
	}
}

func (j Job) tlsConfig(files *smallfile.Store) (_ *tls.Config, err error) {
	read := func(property string) []byte {
		name, stored := strings.CutPrefix(j.client(property), "FILE:")
		if !stored {
			if name != "" {
				err = fmt.Errorf(`%s must be "FILE:name", of a file from CREATE FILE`, property)
			}
			return nil
		}
		contents, fault := files.Read(smallfile.Name{Database: j.Database, Catalog: "kafka", File: name})
		err = cmp.Or(err, fault)
		return contents
	}
	authorities, certificate, key := read("ssl.ca.location"), read("ssl.certificate.location"), read("ssl.key.location")
	if err != nil {
		return nil, err
	}
	config := &tls.Config{}
	if j.client("ssl.ca.location") != "" {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, errors.New("ssl.ca.location holds no PEM certificate")
		}
	}
	if certificate != nil || key != nil {
		pair, err := tls.X509KeyPair(certificate, key)
		if err != nil {
			return nil, fmt.Errorf("ssl.certificate.location and ssl.key.location: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
