package objstore

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
)

// S3 takes at most 10,000 parts, each but the last of at least 5 MiB. Parts of
// this size, which some look-alikes want all equal, allow objects of 78 GiB.
const partSize, maxParts = 8 << 20, 10_000

// Upload writes one object, which appears whole at Close or not at all.
type Upload struct {
	ctx      context.Context
	bucket   *Bucket
	key      string
	buffer   []byte
	uploadID *string // Set once the object has outgrown one part.
	parts    []types.CompletedPart
	err      error
}

var errEnded = errors.New("the upload has ended")

// Create starts an upload. Cancelling ctx fails it. The caller must end it with Close or Abort.
func (b *Bucket) Create(ctx context.Context, key string) *Upload {
	return &Upload{ctx: ctx, bucket: b, key: key}
}

func (u *Upload) Write(p []byte) (n int, err error) {
	for n < len(p) && u.err == nil {
		if len(u.buffer) == partSize {
			u.err = u.send(u.sendPart)
			continue
		}
		room := min(len(p)-n, partSize-len(u.buffer))
		u.buffer, n = append(u.buffer, p[n:n+room]...), n+room
	}
	return n, u.err
}

// send passes the buffer and its digest to a request.
func (u *Upload) send(request func(ctx context.Context, digest *string) error) error {
	ctx, cancel := context.WithTimeout(u.ctx, timeLimit(len(u.buffer)))
	defer cancel()
	digest := md5.Sum(u.buffer)
	if err := request(ctx, aws.String(base64.StdEncoding.EncodeToString(digest[:]))); err != nil {
		return u.bucket.explain("writing", u.key, err)
	}
	u.bucket.counters.BytesWritten.Add(int64(len(u.buffer)))
	u.buffer = u.buffer[:0]
	return nil
}

func (u *Upload) sendWhole(ctx context.Context, digest *string) error {
	_, err := u.bucket.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: &u.bucket.config.Bucket, Key: &u.key, Body: bytes.NewReader(u.buffer), ContentMD5: digest,
	})
	return err
}

func (u *Upload) sendPart(ctx context.Context, digest *string) error {
	client, bucket := u.bucket.client, &u.bucket.config.Bucket
	if len(u.parts) == maxParts {
		return errors.New("the object is too large")
	}
	if u.uploadID == nil {
		created, err := client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: bucket, Key: &u.key})
		if err != nil {
			return err
		}
		u.uploadID = created.UploadId
	}
	number := aws.Int32(int32(len(u.parts) + 1))
	part, err := client.UploadPart(ctx, &s3.UploadPartInput{
		Bucket: bucket, Key: &u.key, UploadId: u.uploadID, PartNumber: number, Body: bytes.NewReader(u.buffer), ContentMD5: digest,
	})
	if err == nil {
		u.parts = append(u.parts, types.CompletedPart{PartNumber: number, ETag: part.ETag})
	}
	return err
}

func (u *Upload) sendLastPart(ctx context.Context, digest *string) error {
	if err := u.sendPart(ctx, digest); err != nil {
		return err
	}
	// This can fail inside a reply of status 200, which the SDK looks for.
	_, err := u.bucket.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: &u.bucket.config.Bucket, Key: &u.key, UploadId: u.uploadID, MultipartUpload: &types.CompletedMultipartUpload{Parts: u.parts},
	})
	if err == nil {
		u.uploadID = nil
	}
	return err
}

// Close makes the object durable and visible. After an error it may or may not exist.
func (u *Upload) Close() error {
	defer u.Abort()
	switch {
	case u.err != nil:
		return u.err
	case u.uploadID == nil:
		return u.send(u.sendWhole)
	default:
		return u.send(u.sendLastPart)
	}
}

// Abort discards what has been sent, and does nothing after Close. Should it fail, AbortUploads finds the parts.
func (u *Upload) Abort() {
	if u.uploadID != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), time.Second)
		defer cancel()
		_ = u.bucket.abort(ctx, &u.key, u.uploadID)
	}
	u.uploadID, u.buffer, u.err = nil, nil, errEnded
}

func (b *Bucket) abort(ctx context.Context, key, uploadID *string) error {
	_, err := b.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &b.config.Bucket, Key: key, UploadId: uploadID})
	return err
}

// AbortUploads discards the unfinished uploads under prefix whose keys are abandoned.
// Their parts are in no listing of objects, and are paid for until then.
func (b *Bucket) AbortUploads(ctx context.Context, prefix string, abandoned func(key string) bool) error {
	ctx, cancel := context.WithTimeout(ctx, timeLimit(0))
	defer cancel()
	pages := s3.NewListMultipartUploadsPaginator(b.client, &s3.ListMultipartUploadsInput{Bucket: &b.config.Bucket, Prefix: &prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if isNoUpload(err) {
			return nil
		} else if err != nil {
			return b.explain("listing uploads to", prefix, err)
		}
		for _, upload := range page.Uploads {
			if key := aws.ToString(upload.Key); abandoned(key) {
				if err := b.abort(ctx, &key, upload.UploadId); err != nil && !isNoUpload(err) {
					return b.explain("aborting an upload to", key, err)
				}
			}
		}
	}
	return nil
}

func isNoUpload(err error) bool {
	var refusal smithy.APIError
	return errors.As(err, &refusal) && refusal.ErrorCode() == "NoSuchUpload"
}
