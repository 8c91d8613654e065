package objstore_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/doric-db/doric/filecache/objstore"
	"github.com/doric-db/doric/filecache/objstore/s3test"
)

func randomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestBucket(t *testing.T) {
	server := s3test.Start(t)
	bucket, ctx, data := server.Open(), t.Context(), randomBytes(9<<20)
	check := func(t *testing.T, key string, offset, n int) {
		t.Helper()
		object, err := bucket.Stat(ctx, key)
		got := make([]byte, n)
		if err := errors.Join(err, bucket.ReadAt(ctx, object, got, int64(offset))); err != nil || !bytes.Equal(got, data[offset:offset+n]) {
			t.Fatalf("%d bytes of %s at %d: %v", n, key, offset, err)
		}
	}

	t.Run("round trips", func(t *testing.T) {
		for key, size := range map[string]int{"a/empty": 0, "a/one part": 8 << 20, "a/b/two+parts%": 9 << 20} {
			server.Put(key, data[:size])
			check(t, key, size/3, size-size/3)
		}
		if _, err := bucket.Stat(ctx, "absent"); !errors.Is(err, fs.ErrNotExist) || bucket.Delete(ctx, "absent") != nil {
			t.Errorf("an absent object gave %v", err)
		}
		if err := bucket.ReadAt(ctx, objstore.Object{Key: "a/one part"}, make([]byte, 10), 8<<20-5); err == nil {
			t.Error("read past the end")
		}
	})

	t.Run("listings", func(t *testing.T) {
		var keys []string
		for object, err := range bucket.List(ctx, "a/", true) {
			if keys = append(keys, object.Key); err != nil {
				t.Fatal(err)
			}
		}
		if slices.Sort(keys); !slices.Equal(keys, []string{"a/b/", "a/empty", "a/one part"}) {
			t.Errorf("got %q", keys)
		}
		defer server.SetFault(nil)
		server.SetFault(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			page := len(r.URL.Query().Get("continuation-token")) // The second page is empty, as S3's may be.
			_, _ = fmt.Fprintf(w, "<ListBucketResult><EncodingType>url</EncodingType><IsTruncated>%t</IsTruncated><NextContinuationToken>%s</NextContinuationToken>%s</ListBucketResult>",
				page < 2, strings.Repeat("x", page+1), []string{"<Contents><Key>a+b</Key></Contents>", "", "<Contents><Key>c%2B</Key></Contents>"}[page])
		})
		if keys := server.Keys(); !slices.Equal(keys, []string{"a b", "c+"}) {
			t.Errorf("got %q from three pages", keys)
		}
	})

	t.Run("throttling and broken replies", func(t *testing.T) {
		var gets atomic.Int64
		defer server.SetFault(nil)
		server.SetFault(func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
			switch {
			case r.Method == http.MethodGet && gets.Add(1) == 1:
				http.Error(w, "<Error><Code>SlowDown</Code></Error>", http.StatusServiceUnavailable)
			case gets.Load() == 2:
				whole := httptest.NewRecorder()
				s3.ServeHTTP(whole, r)
				maps.Copy(w.Header(), whole.Header())
				w.WriteHeader(whole.Code)
				_, _ = w.Write(whole.Body.Bytes()[:5000])
			default:
				s3.ServeHTTP(w, r)
			}
		})
		if check(t, "a/one part", 7, 20_000); gets.Load() != 3 {
			t.Errorf("%d requests", gets.Load())
		}
	})

	t.Run("abandoned uploads", func(t *testing.T) {
		upload := bucket.Create(ctx, "c/unfinished")
		_, err := upload.Write(data)
		for _, want := range []int{1, 0} {
			found := 0
			if err := errors.Join(err, bucket.AbortUploads(ctx, "c/", func(string) bool { found++; return true })); err != nil || found != want {
				t.Fatalf("found %d, not %d: %v", found, want, err)
			}
		}
		if upload.Close() == nil || slices.Contains(server.Keys(), "c/unfinished") {
			t.Error("an aborted upload made an object")
		}
	})

	t.Run("errors hold no secret", func(t *testing.T) {
		defer server.SetFault(nil)
		server.SetFault(s3test.Denied)
		text := fmt.Sprint(bucket.Delete(ctx, "a/empty"), server.Config)
		if !strings.Contains(text, "s3://doric-test/a/empty: AccessDenied") || strings.Contains(text, "key-of-the-test") {
			t.Error(text)
		}
	})
}

func TestAnAddressWithCredentialsIsRefusedUnseen(t *testing.T) {
	for _, uri := range []string{"s3://key:hunter2@bucket/a", "s3a://key:hunter2/more@bucket/a"} {
		if _, _, err := objstore.SplitURI(uri); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", uri, err)
		}
	}
	if _, key, err := objstore.SplitURI("s3://bucket/a:b@c"); err != nil || key != "a:b@c" {
		t.Errorf("got %q, %v", key, err)
	}
}

func TestParseConfig(t *testing.T) {
	c, others, err := objstore.ParseConfig(map[string]string{"AWS_ENDPOINT": "s3.example", "s3.access_key": "a", "AWS_SECRET_KEY": "b", "Format": "csv"})
	if want := (objstore.Config{Endpoint: "https://s3.example", Region: "us-east-1", AccessKey: "a", SecretKey: "b"}); err != nil || c != want || others["format"] != "csv" {
		t.Errorf("got %#v, %v, %v", c, others, err)
	}
	for _, bad := range []map[string]string{{}, {"s3.endpoint": "http://a:b@s3.example"}, {"s3.endpoint": "s3.example", "s3.access_key": "a"}} {
		if _, _, err := objstore.ParseConfig(bad); err == nil {
			t.Errorf("took %v", bad)
		}
	}
}
