package session_test

import (
	"crypto/md5"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/node/nodetest"
)

// kafka is an in-process cluster with a topic "in" of two partitions, and a node with a table t.
type kafka struct {
	*nodetest.Node
	t        *testing.T
	cluster  *kfake.Cluster
	producer *kgo.Client
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startKafka(t *testing.T, options ...kfake.Opt) *kafka {
	t.Parallel()
	cluster, err := kfake.NewCluster(append(options, kfake.NumBrokers(2), kfake.SeedTopics(2, "in"))...)
	check(t, err)
	t.Cleanup(cluster.Close)
	k := &kafka{Node: nodetest.Start(t), t: t, cluster: cluster}
	k.connectProducer()
	k.Exec("CREATE TABLE t (k INT NOT NULL, v STRING) DUPLICATE KEY(k) DISTRIBUTED BY HASH(k) BUCKETS 2")
	return k
}

func (k *kafka) connectProducer(options ...kgo.Opt) {
	var err error
	k.producer, err = kgo.NewClient(append(options, kgo.SeedBrokers(k.cluster.ListenAddrs()...), kgo.DefaultProduceTopic("in"),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0))...)
	check(k.t, err)
	k.t.Cleanup(k.producer.Close)
}

func (k *kafka) send(partition int, messages ...string) {
	k.t.Helper()
	var records []*kgo.Record
	for _, message := range messages {
		records = append(records, &kgo.Record{Partition: int32(partition), Value: []byte(message)})
	}
	check(k.t, k.producer.ProduceSync(k.t.Context(), records...).FirstErr())
}

// create returns the statement that makes job j.
func (k *kafka) create(clauses, properties, more string) string {
	return fmt.Sprintf(`CREATE ROUTINE LOAD j ON t %s PROPERTIES ("max_batch_interval" = "1", %s)
		FROM KAFKA ("kafka_broker_list" = "%s", "kafka_topic" = "in", %s)`, clauses, properties, k.cluster.ListenAddrs()[0], more)
}

const fromBeginning = `"property.kafka_default_offsets" = "OFFSET_BEGINNING",`

// awaitJob waits until the description of job j has all of some texts.
func (k *kafka) awaitJob(texts ...string) {
	k.t.Helper()
	shown := ""
	defer func() {
		if k.t.Failed() {
			k.t.Log(shown)
		}
	}()
	for _, text := range texts {
		k.Await(text, func() bool {
			shown = k.Query("SHOW ALL ROUTINE LOAD FOR j")
			return strings.Contains(shown, text)
		})
	}
}

func (k *kafka) expectRows(want string) {
	k.t.Helper()
	k.Expect("SELECT group_concat(concat(k, '=', v) ORDER BY k SEPARATOR ' ') FROM t", want)
}

func TestRoutineLoadLife(t *testing.T) {
	k := startKafka(t)
	k.send(0, "0,before the job")
	k.Exec(k.create(`COLUMNS TERMINATED BY ",", COLUMNS (k, raw, v = upper(raw)), WHERE k <> 4`, "", ""))
	k.send(0, "1,a", "2,b\n3,c\n", "")
	k.send(1, "4,d")
	k.awaitJob("RUNNING", `{"0":"3","1":"0"}`+"\t"+`{"0":0,"1":0}`, `"loadedRows":3`, `"unselectedRows":2`)
	k.expectRows("1=A 2=B 3=C")
	k.AwaitMetric("routine_load_task_count", 1)
	open(t, k.Node, auth.Root).refuse(nil, k.create("", "", ""), `ALTER ROUTINE LOAD FOR j PROPERTIES ("max_error_number" = "1")`, "PAUSE ROUTINE LOAD FOR other")

	k.Exec("PAUSE ROUTINE LOAD FOR j")
	k.AwaitMetric("routine_load_task_count", 0)
	k.send(1, "5,skipped", "6,f")
	k.Crash()
	k.awaitJob("PAUSED")
	k.Exec(`ALTER ROUTINE LOAD FOR j FROM KAFKA ("kafka_partitions" = "1", "kafka_offsets" = "2")`, "ALTER TABLE t RENAME u", "RESUME ROUTINE LOAD FOR j")
	_, err := kadm.NewClient(k.producer).UpdatePartitions(t.Context(), 3, "in")
	check(t, err)
	k.connectProducer()
	k.send(2, "7,g")
	k.awaitJob(`{"0":"3","1":"2","2":"0"}`)
	k.Exec("ALTER TABLE u RENAME t", "STOP ROUTINE LOAD FOR j")
	k.expectRows("1=A 2=B 3=C 6=F 7=G")
	k.Expect("SHOW ROUTINE LOAD", "")
	k.awaitJob("STOPPED")

	k.Exec(k.create("", "", `"kafka_partitions" = "0", "kafka_offsets" = "2100-01-01 00:00:00"`), "DROP TABLE t")
	k.awaitJob("CANCELLED", `{"0":"3"}`)
	k.AwaitMetric("routine_load_task_count", 0)
}

func TestRoutineLoadRefusesWhatCannotWork(t *testing.T) {
	k := startKafka(t)
	for want, statement := range map[string]string{
		"nosuch":                  k.create("WHERE nosuch > 1", "", ""),
		"csv or json":             k.create("", `"format" = "parquet"`, ""),
		"max_batch_rows":          k.create("", `"max_batch_rows" = "0"`, ""),
		`"typo"`:                  k.create("", `"typo" = "1"`, ""),
		"UNIQUE":                  k.create("WITH DELETE", "", ""),
		"auto.offset.reset":       k.create("", "", `"property.auto.offset.reset" = "latest"`),
		"no partition 9":          k.create("", "", `"kafka_partitions" = "9"`),
		"5 is out of range":       k.create("", "", `"kafka_partitions" = "0", "kafka_offsets" = "5"`),
		"one offset for each":     k.create("", "", `"kafka_partitions" = "0,1", "kafka_offsets" = "0"`),
		"FILE:name":               k.create("", "", `"property.security.protocol" = "ssl", "property.ssl.ca.location" = "ca.pem"`),
		"UNKNOWN_TOPIC_OR_PARTIT": strings.Replace(k.create("", "", ""), `"in"`, `"other"`, 1),
	} {
		if _, err := k.DB.Exec(statement); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	k.Expect("SHOW ALL ROUTINE LOAD", "")
}

func TestBadMessageSpoilsOnlyItself(t *testing.T) {
	for name, c := range map[string]struct {
		clauses, properties string
		messages            []string
	}{
		"value":  {"", "", []string{"1\ta", "x\tb", "3\tc"}},
		"quote":  {`COLUMNS TERMINATED BY ","`, `"enclose" = '"'`, []string{`1,"a"`, `2,"b`, `3,"c"`}},
		"object": {"", `"format" = "json"`, []string{"{\n\"k\": 1,\n\"v\": \"a\"\n}", `{"k": 2, "v": "`, `{"v": "c", "k": 3}`}},
		"array":  {"", `"format" = "json", "strip_outer_array" = "true"`, []string{`[{"k": 1, "v": "a"}]`, `[{"k": 2, "v": "b"},`, `[{"k": 3, "v": "c"}]`}},
	} {
		t.Run(name, func(t *testing.T) {
			k := startKafka(t)
			k.send(1, c.messages...)
			k.Exec(k.create(c.clauses, c.properties, fromBeginning))
			k.awaitJob("PAUSED", "more than max_error_number allows: partition 1, offset 1: ", `{"0":"-1","1":"-1"}`)
			k.expectRows("NULL")
			k.AwaitMetric("routine_load_task_count", 0)
			k.Exec(`ALTER ROUTINE LOAD FOR j PROPERTIES ("max_error_number" = "1")`, "RESUME ROUTINE LOAD FOR j")
			k.awaitJob(`"errorRows":1`, `"loadedRows":2`)
			k.expectRows("1=a 3=c")
		})
	}
}

func TestAbortedKafkaTransactionsAreNotLoaded(t *testing.T) {
	k := startKafka(t)
	k.Exec(k.create("", "", ""))
	k.connectProducer(kgo.TransactionalID("producer"))
	for i, commit := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
		check(t, k.producer.BeginTransaction())
		k.send(0, fmt.Sprintf("%d\t%v", i, commit))
		check(t, k.producer.EndTransaction(t.Context(), commit))
	}
	k.awaitJob(`{"0":"5","1":"-1"}` + "\t" + `{"0":0,"1":0}`)
	k.expectRows("1=true")
}

func TestJobStartsWhileAKafkaTransactionIsOpen(t *testing.T) {
	for start, want := range map[string]string{"OFFSET_END": "1=a 2=b 3=c", "1": "2=b 3=c"} {
		t.Run(start, func(t *testing.T) {
			k := startKafka(t)
			k.connectProducer(kgo.TransactionalID("producer"))
			check(t, k.producer.BeginTransaction())
			k.send(0, "1\ta", "2\tb")
			k.Exec(k.create("", "", fmt.Sprintf(`"kafka_partitions" = "0", "kafka_offsets" = %q`, start)))
			fetching := make(chan struct{})
			k.cluster.ControlKey(int16(kmsg.Fetch), func(kmsg.Request) (kmsg.Response, error, bool) {
				k.cluster.DropControl()
				close(fetching)
				return nil, nil, false
			})
			<-fetching
			k.send(0, "3\tc")
			check(t, k.producer.EndTransaction(t.Context(), kgo.TryCommit))
			k.awaitJob(`{"0":"3"}`)
			k.expectRows(want)
		})
	}
}

func TestMessagesThatKafkaHasLostPauseTheJob(t *testing.T) {
	k := startKafka(t)
	k.Exec(k.create("", "", ""), "PAUSE ALL ROUTINE LOAD")
	k.send(0, "1\ta", "2\tb")
	check(t, k.cluster.DeleteRecords("in", 0, 1))
	k.Exec("RESUME ALL ROUTINE LOAD")
	k.awaitJob("offset 0 is out of range: partition 0 starts at 1", "PAUSED")
	k.expectRows("NULL")
}

func TestATopicMadeAnewPausesTheJob(t *testing.T) {
	k := startKafka(t)
	k.Exec(k.create("", "", ""))
	k.send(0, "1\ta")
	k.awaitJob(`"loadedRows":1`)
	k.Exec("PAUSE ROUTINE LOAD FOR j")
	admin := kadm.NewClient(k.producer)
	_, err := admin.DeleteTopic(t.Context(), "in")
	check(t, err)
	_, err = admin.CreateTopic(t.Context(), 2, 1, nil, "in")
	check(t, err)
	k.connectProducer()
	k.send(0, "2\tb", "3\tc")
	k.Exec(`ALTER ROUTINE LOAD FOR j PROPERTIES ("max_error_number" = "1")`, "RESUME ROUTINE LOAD FOR j")
	k.awaitJob("made anew", "PAUSED")
	k.expectRows("1=a")
	k.Exec("ALTER ROUTINE LOAD FOR j FROM KAFKA ("+fromBeginning+")", "RESUME ROUTINE LOAD FOR j")
	k.awaitJob(`"loadedRows":3`)
	k.expectRows("1=a 2=b 3=c")
}

func TestJobOutlastsAnOutage(t *testing.T) {
	k := startKafka(t)
	k.Exec(k.create("", "", ""), "PAUSE ROUTINE LOAD FOR j")
	k.send(0, "1\ta")
	var mended atomic.Bool
	k.cluster.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		k.cluster.KeepControl()
		return nil, net.ErrClosed, !mended.Load()
	})
	k.Exec("RESUME ROUTINE LOAD FOR j")
	k.awaitJob(`Kafka topic "in"`, "NEED_SCHEDULE")
	mended.Store(true)
	k.awaitJob("RUNNING", `"loadedRows":1`)
}

func TestKafkaOverTLSWithSASL(t *testing.T) {
	web := httptest.NewTLSServer(nil) // It has a certificate for loopback.
	t.Cleanup(web.Close)
	k := startKafka(t, kfake.TLS(&tls.Config{Certificates: web.TLS.Certificates}), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "doric", "hunter2"))
	k.connectProducer(kgo.DialTLSConfig(web.Client().Transport.(*http.Transport).TLSClientConfig), kgo.SASL(scram.Auth{User: "doric", Pass: "hunter2"}.AsSha512Mechanism()))
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw})
	files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if contents, ok := map[string][]byte{"/ca": authority, "/big": make([]byte, 1<<20+1)}[r.URL.Path]; ok {
			_, _ = w.Write(contents)
		} else {
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer files.Close()
	createFile := func(path string, digest [md5.Size]byte) string {
		return fmt.Sprintf(`CREATE FILE "ca.pem" PROPERTIES ("url" = "%s", "catalog" = "kafka", "md5" = "%X")`, files.URL+path, digest)
	}
	const login = `"property.security.protocol" = "SASL_SSL", "property.sasl.mechanism" = "SCRAM-SHA-512", "property.sasl.username" = "doric",`
	const trust = `"property.ssl.ca.location" = "FILE:ca.pem",`
	create := k.create("", "", login+trust+`"property.sasl.password" = "hunter2"`)

	c := open(t, k.Node, auth.Root)
	c.refuse(nil, create, createFile("/ca", md5.Sum(nil)), createFile("/missing", md5.Sum(nil)), createFile("/big", md5.Sum(make([]byte, 1<<20+1))))
	k.AwaitMetric("small_file_cache_count", 0)
	c.run(createFile("/ca", md5.Sum(authority)))
	c.refuse(nil, createFile("/ca", md5.Sum(authority)), strings.Replace(create, "hunter2", "wrong", 1), strings.Replace(create, trust, "", 1))
	c.run(create)
	k.Crash()
	k.send(0, "1\ta")
	k.awaitJob(`"loadedRows":1`, `"sasl.password":"******"`)
	k.AwaitMetric("small_file_cache_count", 1)
	if shown := k.Query("SHOW FILE"); !strings.HasSuffix(shown, fmt.Sprintf("kafka\tca.pem\t%d\ttrue\t%x", len(authority), md5.Sum(authority))) {
		t.Error(shown)
	}
	k.Exec("DROP DATABASE test", "CREATE DATABASE test")
	k.Expect("SHOW FILE", "")
	k.AwaitMetric("small_file_cache_count", 0)
	k.AwaitMetric("routine_load_task_count", 0)
}

func TestPowerLossesLeaveEachMessageOnce(t *testing.T) {
	k, random := startKafka(t), rand.New(rand.NewPCG(1, 2))
	k.Exec(k.create("", `"max_batch_rows" = "7"`, ""))
	sent, midway := 0, 0
	for range 25 {
		for partition := range 2 {
			messages := make([]string, 200)
			for i := range messages {
				messages[i] = fmt.Sprintf("%d\tv", sent)
				sent++
			}
			k.send(partition, messages...)
		}
		k.Await("a commit", func() bool { return k.Loader.Stats().Rows > 0 })
		time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
		if random.IntN(4) == 0 {
			k.Exec("PAUSE ROUTINE LOAD FOR j", "RESUME ROUTINE LOAD FOR j")
		}
		k.Crash()
		if k.Query("SELECT count(*) FROM t") != fmt.Sprint(sent) {
			midway++
		}
	}
	k.awaitJob(fmt.Sprintf(`{"0":"%d","1":"%[1]d"}`, sent/2-1), fmt.Sprintf(`"loadedRows":%d,`, sent))
	k.Expect("SELECT count(*), count(DISTINCT k) FROM t", fmt.Sprintf("%d\t%[1]d", sent))
	if midway == 0 {
		t.Error("no power loss came in the midst of loading")
	}
}
