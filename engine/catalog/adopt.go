package catalog

import (
	"reflect"
	"slices"

	"github.com/doric-db/doric/meta"
)

// Adoption says what a table from elsewhere becomes here.
type Adoption struct {
	Database, Name string
	// Partitions, if not empty, are the only ones kept.
	Partitions []string
	// Following turns background compaction off, so that the table keeps the rowsets of its source.
	Following bool
	// Old, if set, is the table whose place it takes.
	Old *Table
}

// Adopt returns a stored definition under IDs of this node, and the new ID of each tablet by its old one.
// The table loses its storage policy, which is its own node's, and its schedule, which would drop the partitions that it came with.
func Adopt(stored meta.Table, a Adoption, env Env) (*Table, map[uint64]uint64, error) {
	t, err := Load(stored)
	if err != nil {
		return nil, nil, err
	}
	chosen, err := t.Choose(a.Partitions)
	if err != nil {
		return nil, nil, err
	}
	t.Database, t.Name, t.Created = a.Database, a.Name, env.Now.UTC()
	if t.Properties == nil {
		t.Properties = map[string]string{}
	}
	delete(t.Properties, "storage_policy")
	delete(t.Properties, "partition.retention_count")
	if t.Settings.dynamic != nil {
		t.Properties[dynamicPrefix+"enable"] = "false"
	}
	if a.Following {
		t.Properties["disable_auto_compaction"] = "true"
	}
	if err := t.derive(); err != nil {
		return nil, nil, err
	}
	t.Partitions = slices.DeleteFunc(t.Partitions, func(p *Partition) bool { return chosen != nil && !chosen[p.ID] })
	if _, err := (&alteration{Table: t}).finish(false); err != nil {
		return nil, nil, err
	}
	tablets := map[uint64]uint64{}
	for _, p := range t.Partitions {
		was := *p
		if p.ID, err = env.IDs(1 + p.Buckets); err != nil {
			return nil, nil, err
		}
		for bucket := range p.Buckets {
			tablets[was.Tablet(bucket)] = p.Tablet(bucket)
		}
		if t.Partitioning.Kind == Unpartitioned {
			p.Name = t.Name
		}
	}
	if a.Old == nil {
		t.ID, err = env.IDs(1)
		return t, tablets, err
	}
	// Plans are cached by table ID and schema version, so that pair must never name two schemas.
	// Nor may the version fall below the source's, where it could match a rowset of an older schema.
	t.ID, t.Created = a.Old.ID, a.Old.Created
	version := t.Schema.Version
	if t.Schema.Version = a.Old.Schema.Version; version > t.Schema.Version || !reflect.DeepEqual(t.Schema, a.Old.Schema) {
		t.Schema.Version = max(version, a.Old.Schema.Version+1)
	}
	return t, tablets, nil
}
