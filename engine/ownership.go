package engine

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/doric-db/doric/rowset"
)

const claimRecord = "resource claim"

// claim is what a data directory can prove that it has written to a resource's prefix.
type claim struct {
	Resource uint64 `json:"resource"`
	// Home is the inode of the SegmentDir that made the claim, which a copy of its files does not keep.
	Home uint64 `json:"home"`
	// Last has the highest rowset ID that each run began to upload. It is durable before that upload.
	Last []rowset.ID `json:"last"`
}

// runOf compares the identities of the generators, which follow their counters.
func (c *claim) runOf(id rowset.ID) int {
	return slices.IndexFunc(c.Last, func(last rowset.ID) bool { return bytes.Equal(last[8:], id[8:]) })
}

func (c *claim) covers(id rowset.ID) bool {
	run := c.runOf(id)
	return run >= 0 && bytes.Compare(id[:], c.Last[run][:]) <= 0
}

// ownership tells whether a prefix is this directory's alone. A copy of a directory, or one put back from
// a backup, has the same prefix and other ideas of what is garbage, so where there is a sign of one nothing is deleted.
type ownership struct {
	mu    sync.Mutex
	claim claim
	// strangers says that the last listing had segments that another directory wrote. Until there has been one, nobody knows.
	listed, strangers atomic.Bool
	// copied says that the prefix had a copyMark when it was last looked for.
	copied atomic.Bool
}

// copyMark is an empty object by which a copy tells the original, which cannot know otherwise, to stop deleting.
const copyMark = "copied"

var errShared = errors.New(`its objects may be another data directory's too, so none is deleted; ` +
	`once no other copy of this directory will be served, run ALTER RESOURCE with "sole_owner" = "true"`)

func (e *Engine) home() uint64 { return inodeOf(e.options.FS, e.segmentDir()) }

func (e *Engine) shared(r *remote) bool {
	return r.owner.strangers.Load() || r.owner.copied.Load() || e.isCopy(r)
}

func (e *Engine) isCopy(r *remote) bool {
	r.owner.mu.Lock()
	defer r.owner.mu.Unlock()
	return len(r.owner.claim.Last) > 0 && r.owner.claim.Home != e.home()
}

// exchangeMarks leaves the mark if this directory is a copy, and otherwise looks for one. It comes before every round of deletions.
func (e *Engine) exchangeMarks(ctx context.Context, r *remote) error {
	if e.isCopy(r) {
		return r.upload(ctx, copyMark, func(io.Writer) error { return nil })
	}
	_, err := r.bucket.Stat(ctx, r.Prefix+copyMark)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	r.owner.copied.Store(err == nil)
	return nil
}

func (r *remote) claims(id rowset.ID) bool {
	r.owner.mu.Lock()
	defer r.owner.mu.Unlock()
	return r.owner.claim.covers(id)
}

// rowsetOf returns the rowset of a segment's name or key.
func (r *remote) rowsetOf(key string) rowset.ID {
	id, _, _ := rowset.ParseFileName(strings.TrimPrefix(key, r.Prefix))
	return id
}

// extendClaim durably adds rowsets to the claim. The first ones, or rehome, make it this directory's.
func (e *Engine) extendClaim(r *remote, rehome bool, ids ...rowset.ID) error {
	o := r.owner
	o.mu.Lock()
	defer o.mu.Unlock()
	next, changed := claim{r.ID, o.claim.Home, slices.Clone(o.claim.Last)}, rehome
	if rehome || len(next.Last) == 0 {
		next.Home = e.home()
	}
	for _, id := range ids {
		if run := next.runOf(id); run < 0 {
			next.Last, changed = append(next.Last, id), true
		} else if !next.covers(id) {
			next.Last[run], changed = id, true
		}
	}
	if !changed {
		return nil
	}
	return commitRecord(e.meta.NewBatch(), claimRecord, r.Name, next, func() { o.claim = next })
}

// takeOver claims all that is in a resource's prefix, on the word of the operator.
func (e *Engine) takeOver(ctx context.Context, r *remote) error {
	e.tiers.sweeping.Lock()
	defer e.tiers.sweeping.Unlock()
	keys, err := e.unreferencedObjects(ctx, r)
	if err != nil {
		return err
	}
	ids := make([]rowset.ID, len(keys))
	for i, key := range keys {
		ids[i] = r.rowsetOf(key)
	}
	if err = r.bucket.Delete(ctx, r.Prefix+copyMark); err == nil {
		err = e.extendClaim(r, true, ids...)
	}
	if err == nil {
		r.owner.copied.Store(false)
		r.owner.strangers.Store(false)
		r.swept.Store(0)
	}
	return err
}
