// Package s3test gives a test a bucket on loopback, behind a proxy that can misbehave.
//
// The bucket is in the test's own process, unless DORIC_TEST_S3 is "seaweedfs":
// then it is on a real SeaweedFS, which checks signatures, started from the PATH.
package s3test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/doric-db/doric/filecache/objstore"
)

// The bucket's name and keys.
const (
	Bucket    = "doric-test"
	AccessKey = "access-key-of-the-test"
	SecretKey = "secret-key-of-the-test"
)

// Fault sees each request first, and passes it to s3 or answers it itself.
type Fault func(w http.ResponseWriter, r *http.Request, s3 http.Handler)

// Server is an S3 service with one empty bucket, which stops with its test.
type Server struct {
	Config objstore.Config
	// Requests counts all that arrive.
	Requests atomic.Int64

	t     testing.TB
	fault atomic.Pointer[Fault]
}

// Start starts a server.
func Start(t testing.TB) *Server {
	t.Helper()
	s, backend := &Server{t: t}, inProcess
	if os.Getenv("DORIC_TEST_S3") == "seaweedfs" {
		backend = seaweed
	}
	s3 := backend(t)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.Requests.Add(1)
		if fault := s.fault.Load(); fault != nil && *fault != nil {
			(*fault)(w, r, s3)
		} else {
			s3.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() { proxy.CloseClientConnections(); proxy.Close() })
	s.Config = config(proxy.URL)
	return s
}

func config(endpoint string) objstore.Config {
	return objstore.Config{Endpoint: endpoint, Region: "us-east-1", Bucket: Bucket, PathStyle: true, AccessKey: AccessKey, SecretKey: SecretKey}
}

func inProcess(t testing.TB) http.Handler {
	backend := s3mem.New()
	if err := backend.CreateBucket(Bucket); err != nil {
		t.Fatal(err)
	}
	return gofakes3.New(backend).Server()
}

// SetFault replaces the fault; nil mends it.
func (s *Server) SetFault(fault Fault) { s.fault.Store(&fault) }

// Denied is a Fault that refuses everything, in a way that is not retried.
func Denied(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	http.Error(w, "<Error><Code>AccessDenied</Code><Message>"+AccessKey+" may not</Message></Error>", http.StatusForbidden)
}

// Properties returns how SQL names the service, without the bucket.
func (s *Server) Properties() string {
	return fmt.Sprintf(`"s3.endpoint"=%q, "s3.region"="us-east-1", "s3.access_key"=%q, "s3.secret_key"=%q, "use_path_style"="true"`,
		s.Config.Endpoint, AccessKey, SecretKey)
}

// Open returns the bucket, which closes with the test.
func (s *Server) Open() *objstore.Bucket {
	s.t.Helper()
	bucket, err := objstore.Open(s.Config, new(objstore.Counters))
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(bucket.Close)
	return bucket
}

// Put stores an object.
func (s *Server) Put(key string, data []byte) {
	s.t.Helper()
	upload := s.Open().Create(s.t.Context(), key)
	_, _ = upload.Write(data) // Close returns the same error.
	if err := upload.Close(); err != nil {
		s.t.Fatal(err)
	}
}

// Keys lists the whole bucket.
func (s *Server) Keys() (keys []string) {
	s.t.Helper()
	for object, err := range s.Open().List(s.t.Context(), "", false) {
		if err != nil {
			s.t.Fatal(err)
		}
		keys = append(keys, object.Key)
	}
	return keys
}
