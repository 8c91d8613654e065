package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/meta"
)

const policyRecord = "storage policy"

// Policy says when the rowsets of a table move to a resource.
type Policy struct {
	ID       uint64 `json:"id"`
	Name     string `json:"name"`
	Resource string `json:"resource"`
	// A rowset is due TTL after its newest row was written or, if At is set, from then on.
	TTL time.Duration `json:"ttl"`
	At  time.Time     `json:"at,omitzero"`
}

// due takes Unix seconds, which are rounded down, and so waits one more.
func (p *Policy) due(written int64, now time.Time) bool {
	if !p.At.IsZero() {
		return !now.Before(p.At)
	}
	return now.Sub(time.Unix(written+1, 0)) >= p.TTL
}

// set applies Doris's properties, which must give one of the two kinds of cool-down.
func (p *Policy) set(properties map[string]string) (err error) {
	cooldowns := 0
	for name, value := range properties {
		switch value = strings.TrimSpace(value); strings.ToLower(name) {
		case "storage_resource":
			if p.Resource != "" && p.Resource != value {
				return errors.New("the resource of a storage policy cannot change")
			}
			p.Resource = value
		case "cooldown_ttl":
			cooldowns, p.At = cooldowns+1, time.Time{}
			p.TTL, err = parseTTL(value)
		case "cooldown_datetime":
			cooldowns, p.TTL = cooldowns+1, 0
			if p.At, err = time.Parse(time.DateTime, value); err != nil {
				err = errors.New("cooldown_datetime must look like 2030-01-31 00:00:00, in UTC")
			}
		default:
			err = fmt.Errorf("unknown storage policy property %q", name)
		}
		if err != nil {
			return err
		}
	}
	if p.Resource == "" || cooldowns != 1 {
		return errors.New("a storage policy needs storage_resource, and either cooldown_ttl or cooldown_datetime")
	}
	return nil
}

func parseTTL(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	digits := strings.TrimRight(strings.ToLower(text), "adhorsuy ")
	unit := map[string]time.Duration{
		"": time.Second, "s": time.Second, "h": time.Hour, "hour": time.Hour, "d": day, "day": day,
	}[strings.TrimSpace(strings.ToLower(text)[len(digits):])]
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || unit == 0 || n < 0 || n > math.MaxInt64/int64(unit) {
		return 0, fmt.Errorf("cooldown_ttl must be a number of seconds, or such as 12h or 30d, not %q", text)
	}
	return time.Duration(n) * unit, nil
}

func (t *tiers) policy(name string) (*Policy, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if p := t.policies[name]; p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("%w %s", ErrNoPolicy, name)
}

// checkPolicy returns an error if a table names a policy that does not exist.
func (e *Engine) checkPolicy(def *catalog.Table) (err error) {
	if name := def.Settings.StoragePolicy; name != "" {
		_, err = e.tiers.policy(name)
	}
	return err
}

// Policies returns the storage policies, sorted by name.
func (e *Engine) Policies() (all []Policy) {
	e.tiers.mu.RLock()
	defer e.tiers.mu.RUnlock()
	for _, name := range slices.Sorted(maps.Keys(e.tiers.policies)) {
		all = append(all, *e.tiers.policies[name])
	}
	return all
}

// CreatePolicy returns ErrPolicyExists if the name is taken.
func (e *Engine) CreatePolicy(name string, properties map[string]string) error {
	e.ddl.Lock()
	defer e.ddl.Unlock()
	batch := e.meta.NewBatch()
	if _, err := e.tiers.policy(name); err == nil {
		return fmt.Errorf("%w: %s", ErrPolicyExists, name)
	}
	id, err := e.meta.IDs(1)
	if err = cmp.Or(catalog.CheckName("storage policy", name), err); err != nil {
		return err
	}
	return e.savePolicy(batch, Policy{ID: id, Name: name}, properties)
}

// AlterPolicy changes a policy's cool-down.
func (e *Engine) AlterPolicy(name string, properties map[string]string) error {
	e.ddl.Lock()
	defer e.ddl.Unlock()
	batch := e.meta.NewBatch()
	old, err := e.tiers.policy(name)
	if err != nil {
		return err
	}
	return e.savePolicy(batch, *old, properties)
}

func (e *Engine) savePolicy(batch *meta.Batch, p Policy, properties map[string]string) error {
	if err := p.set(properties); err != nil {
		return err
	}
	if _, err := e.tiers.resource(p.Resource); err != nil {
		return err
	}
	return commitRecord(batch, policyRecord, p.Name, p, func() { e.tiers.update(func() { e.tiers.policies[p.Name] = &p }) })
}

// DropPolicy drops a policy that no table has.
func (e *Engine) DropPolicy(name string) error {
	e.ddl.Lock()
	defer e.ddl.Unlock()
	batch := e.meta.NewBatch()
	if _, err := e.tiers.policy(name); err != nil {
		return err
	}
	for _, t := range e.allTables() {
		if def := t.Definition(); def.Settings.StoragePolicy == name {
			return fmt.Errorf("storage policy %s is used by table %s.%s", name, def.Database, def.Name)
		}
	}
	batch.PutRecords(meta.Record{Kind: policyRecord, Name: name})
	return batch.Commit(func() { e.tiers.update(func() { delete(e.tiers.policies, name) }) })
}
