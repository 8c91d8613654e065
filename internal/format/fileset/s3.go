package fileset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"

	"github.com/doric-db/doric/filecache/objstore"
)

// S3 is a bucket as an FS and a Destination. A name is an object's key.
type S3 struct{ bucket *objstore.Bucket }

// Location is a place in S3: how to reach the bucket, and a key, pattern or prefix in it.
type Location struct {
	Config objstore.Config
	Name   string
}

// ParseS3 reads a URI, which is s3://bucket/key or a URL of the service, and the S3 properties. It returns the other properties.
func ParseS3(uri string, properties map[string]string) (at Location, others map[string]string, err error) {
	scheme, rest, _ := strings.Cut(uri, "://")
	if scheme != "http" && scheme != "https" {
		bucket, key, err := objstore.SplitURI(uri)
		if err == nil {
			at.Config, others, err = objstore.ParseConfig(properties)
		}
		at.Config.Bucket, at.Name = bucket, key
		delete(others, "provider") // Every provider is spoken to alike.
		return at, others, err
	}
	// Not url.Parse: in a pattern a question mark is a wildcard.
	host, key, _ := strings.Cut(rest, "/")
	if strings.Contains(host, "@") || strings.Contains(strings.ToLower(key), "signature=") {
		return at, nil, errors.New("the uri may not hold credentials: use s3.access_key and s3.secret_key")
	}
	given := map[string]string{}
	maps.Copy(given, properties)
	named := given["s3.endpoint"] != "" || given["aws_endpoint"] != ""
	if !named {
		given["s3.endpoint"] = scheme + "://" + host
	}
	if at.Config, others, err = objstore.ParseConfig(given); err != nil {
		return at, nil, err
	}
	if at.Config.PathStyle {
		at.Config.Bucket, key, _ = strings.Cut(key, "/")
	} else if at.Config.Bucket, host, _ = strings.Cut(host, "."); !named {
		at.Config.Endpoint = scheme + "://" + host
	}
	at.Name, err = url.PathUnescape(key)
	return at, others, err
}

// OpenS3 sends no request. The caller must Close the result.
func OpenS3(config objstore.Config, counters *objstore.Counters) (*S3, error) {
	bucket, err := objstore.Open(config, counters)
	return &S3{bucket}, err
}

// Close drops the connections.
func (s *S3) Close() { s.bucket.Close() }

// List implements FS.
func (s *S3) List(ctx context.Context, folder string) (entries []Entry, _ error) {
	prefix := strings.TrimPrefix(folder+"/", "./")
	for object, err := range s.bucket.List(ctx, prefix, true) {
		if err != nil {
			return nil, err
		}
		// Consoles mark a folder with an empty object of its name.
		if name, isFolder := strings.CutSuffix(object.Key, "/"); len(name) > len(prefix) {
			entries = append(entries, Entry{Name: name, IsFolder: isFolder})
		}
		if len(entries) > maxListed {
			return nil, fmt.Errorf("the folder %q has more than %d entries", folder, maxListed)
		}
	}
	return entries, nil
}

const maxListed = 20 * MaxFiles

// Open implements FS. Reads fail if the object is replaced meanwhile.
func (s *S3) Open(ctx context.Context, name string) (File, error) {
	object, err := s.bucket.Stat(ctx, name)
	if err != nil {
		return nil, err
	}
	return newRemoteFile(ctx, object.Size, func(ctx context.Context, p []byte, offset int64) error {
		return s.bucket.ReadAt(ctx, object, p, offset)
	}), nil
}

// Create implements Destination.
func (s *S3) Create(ctx context.Context, name string) (Upload, error) {
	return s.bucket.Create(ctx, name), nil
}

// Remove implements Destination.
func (s *S3) Remove(ctx context.Context, name string) error { return s.bucket.Delete(ctx, name) }
