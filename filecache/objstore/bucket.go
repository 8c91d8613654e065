// Package objstore reads and writes objects in S3.
//
// It uses only the keys that it is given: never the environment's or a cloud's.
// No call hangs: each request has a time limit and a few retries, and no error
// holds a secret.
package objstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
)

// attempts covers a brief fault or a 503 SlowDown. With the waits between them it takes about four seconds at most.
const attempts = 5

func backoff(attempt int, _ error) (time.Duration, error) {
	return rand.N(125 * time.Millisecond << attempt), nil
}

// timeLimit is generous for one request that moves n bytes.
func timeLimit(n int) time.Duration { return time.Minute + time.Duration(n>>17)*time.Second }

// Counters adds up the use of the buckets that share it.
type Counters struct {
	// Open counts the buckets that are not closed.
	Open                              atomic.Int64
	Requests, BytesRead, BytesWritten atomic.Int64
}

// Bucket is a pool of connections to one bucket. It is safe for concurrent use.
type Bucket struct {
	config    Config
	client    *s3.Client
	transport *http.Transport
	counters  *Counters
	closed    atomic.Bool
}

// Open sends no request. The caller must Close the bucket.
func Open(c Config, counters *Counters) (*Bucket, error) {
	if c.Bucket == "" {
		return nil, errors.New("s3.bucket is needed")
	}
	b := &Bucket{config: c, counters: counters, transport: &http.Transport{
		DialContext: NewDialer().DialContext, TLSHandshakeTimeout: 10 * time.Second, ResponseHeaderTimeout: 30 * time.Second,
		MaxIdleConnsPerHost: 32, IdleConnTimeout: 15 * time.Second, // S3 drops a connection that idles for about 20 s.
		DisableCompression: true,
	}}
	var credentials aws.CredentialsProvider = aws.AnonymousCredentials{}
	if c.AccessKey != "" {
		credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: c.AccessKey, SecretAccessKey: c.SecretKey, SessionToken: c.SessionToken}, nil
		})
	}
	b.client = s3.New(s3.Options{
		BaseEndpoint: &c.Endpoint, Region: c.Region, UsePathStyle: c.PathStyle, Credentials: credentials, HTTPClient: requester{b},
		// Many S3 look-alikes lack the newer checksums; uploads carry Content-MD5 instead.
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
		Retryer: retry.NewStandard(func(o *retry.StandardOptions) {
			o.MaxAttempts, o.RateLimiter = attempts, ratelimit.None
			o.Backoff = retry.BackoffDelayerFunc(backoff)
		}),
	})
	counters.Open.Add(1)
	return b, nil
}

// requester follows no redirect, which could lead anywhere.
type requester struct{ b *Bucket }

func (r requester) Do(request *http.Request) (*http.Response, error) {
	r.b.counters.Requests.Add(1)
	return r.b.transport.RoundTrip(request)
}

// Close drops the idle connections. Later calls do nothing.
func (b *Bucket) Close() {
	if !b.closed.Swap(true) {
		b.transport.CloseIdleConnections()
		b.counters.Open.Add(-1)
	}
}

// explain names the object. An absent one gives fs.ErrNotExist.
func (b *Bucket) explain(verb, key string, err error) error {
	var refusal smithy.APIError
	var response *awshttp.ResponseError
	switch {
	case err == nil:
		return nil
	case !errors.As(err, &refusal):
	case refusal.ErrorCode() == "NoSuchKey" || refusal.ErrorCode() == "NotFound":
		err = fs.ErrNotExist
	case errors.As(err, &response) && response.HTTPStatusCode() == http.StatusPreconditionFailed:
		err = errors.New("it was replaced while being read")
	default:
		message := refusal.ErrorCode() + ": " + refusal.ErrorMessage()
		for _, secret := range []string{b.config.SessionToken, b.config.SecretKey, b.config.AccessKey} {
			if secret != "" {
				message = strings.ReplaceAll(message, secret, "***") // Servers like to quote them.
			}
		}
		err = errors.New(message)
	}
	return fmt.Errorf("%s s3://%s/%s: %w", verb, b.config.Bucket, key, err)
}

// Object describes an object or, in a listing by folders, a folder, whose Key ends in a slash.
type Object struct {
	Key  string
	Size int64
	// ETag, if set, makes a read fail should the object have been replaced.
	ETag string
}

// Stat describes an object.
func (b *Bucket) Stat(ctx context.Context, key string) (Object, error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit(0))
	defer cancel()
	head, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.config.Bucket, Key: &key})
	if err != nil {
		return Object{}, b.explain("reading", key, err)
	}
	return Object{key, aws.ToInt64(head.ContentLength), aws.ToString(head.ETag)}, nil
}

// ReadAt fills p from an offset of an object, with one request unless the reply breaks off. The range must exist.
func (b *Bucket) ReadAt(ctx context.Context, object Object, p []byte, offset int64) error {
	for attempt := 1; len(p) > 0; attempt++ {
		n, resumable, err := b.readRange(ctx, object, p, offset)
		b.counters.BytesRead.Add(int64(n))
		if p, offset = p[n:], offset+int64(n); err != nil && (!resumable || attempt == attempts || ctx.Err() != nil) {
			return b.explain("reading", object.Key, err)
		}
	}
	return nil
}

// readRange says whether a failure came in the body, which the SDK does not retry.
func (b *Bucket) readRange(ctx context.Context, object Object, p []byte, offset int64) (n int, resumable bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit(len(p)))
	defer cancel()
	span := fmt.Sprintf("%d-%d", offset, offset+int64(len(p))-1)
	input := &s3.GetObjectInput{Bucket: &b.config.Bucket, Key: &object.Key, Range: aws.String("bytes=" + span)}
	if object.ETag != "" {
		input.IfMatch = &object.ETag
	}
	reply, err := b.client.GetObject(ctx, input)
	if err != nil {
		return 0, false, err
	}
	defer reply.Body.Close()
	if got := aws.ToString(reply.ContentRange); !strings.HasPrefix(got, "bytes "+span+"/") && (got != "" || offset != 0) {
		return 0, false, fmt.Errorf("asked for bytes %s and got %q", span, got)
	}
	n, err = io.ReadFull(reply.Body, p)
	return n, true, err
}

// List yields the objects whose keys start with prefix. With folders set, it
// stops at the next slash, and yields what lies deeper as one folder each.
func (b *Bucket) List(ctx context.Context, prefix string, folders bool) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		// Without the encoding, a key that XML cannot carry would spoil its page.
		input := &s3.ListObjectsV2Input{Bucket: &b.config.Bucket, Prefix: &prefix, EncodingType: types.EncodingTypeUrl}
		if folders {
			input.Delimiter = aws.String("/")
		}
		pages := s3.NewListObjectsV2Paginator(b.client, input, func(o *s3.ListObjectsV2PaginatorOptions) { o.StopOnDuplicateToken = true })
		for pages.HasMorePages() {
			objects, err := nextPage(ctx, pages)
			if err != nil {
				yield(Object{}, b.explain("listing", prefix, err))
				return
			}
			for _, object := range objects {
				if !yield(object, nil) {
					return
				}
			}
		}
	}
}

func nextPage(ctx context.Context, pages *s3.ListObjectsV2Paginator) (objects []Object, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit(0))
	defer cancel()
	page, err := pages.NextPage(ctx)
	if err != nil {
		return nil, err
	}
	if aws.ToBool(page.IsTruncated) && !pages.HasMorePages() {
		return nil, errors.New("the listing is cut short and cannot be continued")
	}
	for _, o := range page.Contents {
		objects = append(objects, Object{aws.ToString(o.Key), aws.ToInt64(o.Size), aws.ToString(o.ETag)})
	}
	for _, folder := range page.CommonPrefixes {
		objects = append(objects, Object{Key: aws.ToString(folder.Prefix)})
	}
	for i := 0; i < len(objects) && err == nil && page.EncodingType == types.EncodingTypeUrl; i++ {
		objects[i].Key, err = url.QueryUnescape(objects[i].Key)
	}
	return objects, err
}

// Delete removes an object. One that is already gone is no error.
func (b *Bucket) Delete(ctx context.Context, key string) error {
	ctx, cancel := context.WithTimeout(ctx, timeLimit(0))
	defer cancel()
	_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.config.Bucket, Key: &key})
	if err = b.explain("deleting", key, err); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
