package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/filecache/objstore"
	"github.com/doric-db/doric/meta"
)

// Errors about resources and storage policies.
var (
	ErrNoResource     = errors.New("unknown resource")
	ErrResourceExists = errors.New("resource already exists")
	ErrNoPolicy       = errors.New("unknown storage policy")
	ErrPolicyExists   = errors.New("storage policy already exists")
)

const resourceRecord = "resource"

// Resource is a place in S3 for cooled rowsets. Its Config holds secrets.
type Resource struct {
	ID     uint64          `json:"id"`
	Name   string          `json:"name"`
	Config objstore.Config `json:"config"`
	Root   string          `json:"root"`
	// Prefix is a folder of Root with a random name. It is this node's alone, and nothing outside it is touched.
	Prefix string `json:"prefix"`
	// Shared says that another data directory may use Prefix too, so nothing there is being deleted. Only Resources sets it.
	Shared bool `json:"-"`
}

// remote is a Resource in use. ALTER replaces it.
type remote struct {
	Resource
	bucket *objstore.Bucket
	owner  *ownership
	// swept is when its prefix was last cleared of orphans, in Unix seconds; 0 if there may be new ones.
	swept atomic.Int64
}

func (e *Engine) openRemote(r Resource, owner *ownership) (*remote, error) {
	bucket, err := objstore.Open(r.Config, &e.tiers.traffic)
	return &remote{Resource: r, bucket: bucket, owner: owner}, err
}

func (t *tiers) resource(name string) (*remote, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	for _, r := range t.remotes {
		if r.Name == name {
			return r, nil
		}
	}
	return nil, fmt.Errorf("%w %s", ErrNoResource, name)
}

func (t *tiers) remote(id uint64) (*remote, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if r := t.remotes[id]; r != nil {
		return r, nil
	}
	return nil, fmt.Errorf("%w %d", ErrNoResource, id)
}

func (t *tiers) allRemotes() []*remote {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return slices.SortedFunc(maps.Values(t.remotes), func(a, b *remote) int { return cmp.Compare(a.Name, b.Name) })
}

// HasResources reports whether any rowset may be remote.
func (e *Engine) HasResources() bool {
	e.tiers.mu.RLock()
	defer e.tiers.mu.RUnlock()
	return len(e.tiers.remotes) > 0
}

// Resources returns the resources, sorted by name.
func (e *Engine) Resources() (all []Resource) {
	for _, r := range e.tiers.allRemotes() {
		described := r.Resource
		described.Shared = e.shared(r)
		all = append(all, described)
	}
	return all
}

// connectionHints only tune Doris's own client.
var connectionHints = []string{
	"s3.connection.maximum", "s3.connection.request.timeout", "s3.connection.timeout", "provider",
	"aws_max_connections", "aws_request_timeout_ms", "aws_connection_timeout_ms",
}

// parseResource reads Doris's properties, and reports whether they ask for the bucket to be tried.
func parseResource(properties map[string]string) (r Resource, try bool, err error) {
	config, others, err := objstore.ParseConfig(properties)
	if err != nil {
		return r, false, err
	}
	if !strings.EqualFold(others["type"], "s3") {
		return r, false, errors.New(`a resource needs "type" = "s3"; no other type is supported`)
	}
	r.Config, try = config, true
	for name, value := range others {
		switch name {
		case "type":
		case "s3.root.path", "aws_root_path":
			r.Root = strings.Trim(path.Clean("/"+value), "/")
		case "s3_validity_check":
			if try, err = strconv.ParseBool(value); err != nil {
				return r, false, errors.New("s3_validity_check must be true or false")
			}
		default:
			if !slices.Contains(connectionHints, name) {
				return r, false, fmt.Errorf("unknown resource property %q", name)
			}
		}
	}
	return r, try, nil
}

// CreateResource returns ErrResourceExists if the name is taken.
func (e *Engine) CreateResource(ctx context.Context, name string, properties map[string]string) error {
	r, try, err := parseResource(properties)
	if err = cmp.Or(catalog.CheckName("resource", name), err); err != nil {
		return err
	}
	r.Name, r.Prefix = name, path.Join(r.Root, uuid.NewString())+"/"
	if r.ID, err = e.meta.IDs(1); err != nil {
		return err
	}
	return e.saveResource(ctx, r, try, nil)
}

// AlterResource changes a resource's keys, or makes this directory its sole owner. Its place cannot change, since rowsets are there.
func (e *Engine) AlterResource(ctx context.Context, name string, properties map[string]string) error {
	old, err := e.tiers.resource(name)
	if err != nil {
		return err
	}
	if len(properties) == 1 && strings.EqualFold(properties["sole_owner"], "true") {
		return e.takeOver(ctx, old)
	}
	merged := map[string]string{"type": "s3", "s3.endpoint": old.Config.Endpoint}
	for property, value := range properties {
		if !objstore.IsSecret(property) && !strings.EqualFold(property, "s3_validity_check") {
			return fmt.Errorf("only the keys of a resource can change, not %q", property)
		}
		merged[property] = value
	}
	stated, try, err := parseResource(merged)
	if err != nil {
		return err
	}
	if stated.Config.AccessKey == "" {
		return errors.New("give both s3.access_key and s3.secret_key")
	}
	r := old.Resource
	r.Config.AccessKey, r.Config.SecretKey, r.Config.SessionToken = stated.Config.AccessKey, stated.Config.SecretKey, stated.Config.SessionToken
	return e.saveResource(ctx, r, try, old)
}

// saveResource stores a resource if its name still stands for old, which is nil for a new one.
func (e *Engine) saveResource(ctx context.Context, r Resource, try bool, old *remote) error {
	unchanged := func() error {
		switch now, err := e.tiers.resource(r.Name); {
		case now == old:
			return nil
		case old == nil:
			return fmt.Errorf("%w: %s", ErrResourceExists, r.Name)
		default:
			return cmp.Or(err, fmt.Errorf("resource %s has just been changed; try again", r.Name))
		}
	}
	owner := new(ownership)
	if old != nil {
		owner = old.owner
	}
	opened, err := e.openRemote(r, owner)
	if err != nil {
		return err
	}
	if err = unchanged(); err == nil && try {
		err = e.tryBucket(ctx, opened)
	}
	e.ddl.Lock()
	defer e.ddl.Unlock()
	batch := e.meta.NewBatch()
	if err = cmp.Or(err, unchanged()); err == nil {
		err = commitRecord(batch, resourceRecord, r.Name, r, func() {
			e.tiers.update(func() { e.tiers.remotes[r.ID] = opened })
			if old != nil {
				old.bucket.Close()
			}
		})
	}
	if err != nil {
		opened.bucket.Close()
	}
	return err
}

func commitRecord(batch *meta.Batch, kind, name string, value any, publish func()) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	batch.PutRecords(meta.Record{Kind: kind, Name: name, Value: data})
	return batch.Commit(publish)
}

// tryBucket writes and deletes an object. A refusal is an error. Silence is not, since it may pass.
func (e *Engine) tryBucket(ctx context.Context, r *remote) error {
	limited, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	const name = "probe"
	err := r.upload(limited, name, func(io.Writer) error { return nil })
	if err == nil {
		err = r.bucket.Delete(limited, r.Prefix+name)
	}
	if _, unreachable := errors.AsType[*net.OpError](err); ctx.Err() == nil && (unreachable || errors.Is(err, context.DeadlineExceeded)) {
		e.log.Warn("a resource cannot be reached", "resource", r.Name, "error", err)
		return nil
	}
	return err
}

// DropResource drops a resource that no policy names and no rowset is in.
func (e *Engine) DropResource(ctx context.Context, name string) error {
	r, err := e.tiers.resource(name)
	if err != nil {
		return err
	}
	if err := e.collectRemote(ctx, r); err != nil {
		e.log.Warn("objects may be left behind", "resource", name, "prefix", r.Prefix, "error", err)
	}
	e.ddl.Lock()
	defer e.ddl.Unlock()
	batch := e.meta.NewBatch()
	if r, err = e.tiers.resource(name); err != nil {
		return err
	}
	for _, p := range e.Policies() {
		if p.Resource == name {
			return fmt.Errorf("resource %s is used by storage policy %s", name, p.Name)
		}
	}
	if e.compactor.writesTo(r.ID) || e.garbage.keepsAnyIn(r.ID) {
		return fmt.Errorf("resource %s still holds rowsets; drop their tables first", name)
	}
	batch.PutRecords(meta.Record{Kind: resourceRecord, Name: name}, meta.Record{Kind: claimRecord, Name: name})
	return batch.Commit(func() {
		e.tiers.update(func() { delete(e.tiers.remotes, r.ID) })
		r.bucket.Close()
	})
}
