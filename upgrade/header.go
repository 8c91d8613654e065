package upgrade

import (
	"encoding/json"
	"fmt"

	"github.com/doric-db/doric/rowset/alpha"
)

// header is the parts of a tablet's header that matter here, under their names in its JSON form.
type header struct {
	Columns    []headerColumn `json:"column"`
	NextColumn int64          `json:"next_column_unique_id"`
	FileType   string         `json:"data_file_type"`
	KeysType   string         `json:"keys_type"`
	Created    int64          `json:"creation_time"`
	Deltas     []delta        `json:"delta"`
	// Versions is the older form of Deltas, from before segment groups.
	Versions    []fileVersion `json:"file_version"`
	Incremental []delta       `json:"incremental_delta"`
	Pending     []pendingLoad `json:"pending_delta"`
	Conditions  []condition   `json:"delete_data_conditions"`
}

type headerColumn struct {
	Name        string  `json:"name"`
	Type        string  `json:"type"`
	Aggregation string  `json:"aggregation"`
	Length      int64   `json:"length"`
	Key         bool    `json:"is_key"`
	Default     *string `json:"default_value"`
	Precision   *int64  `json:"precision"`
	Scale       *int64  `json:"frac"`
	Nullable    bool    `json:"is_allow_null"`
	UniqueID    *int64  `json:"unique_id"`
	Bloom       bool    `json:"is_bf_column"`
}

type delta struct {
	Start  int64   `json:"start_version"`
	End    int64   `json:"end_version"`
	Hash   int64   `json:"version_hash"`
	Groups []group `json:"segment_group"`
}

// group is one sorted run of segments.
type group struct {
	ID       int64  `json:"segment_group_id"` // -1 if its files are named without one.
	Segments int64  `json:"num_segments"`
	Rows     *int64 `json:"num_rows"`
	Empty    bool   `json:"empty"`
}

type fileVersion struct {
	delta
	group
}

type pendingLoad struct {
	Txn       int64          `json:"transaction_id"`
	Groups    []pendingGroup `json:"pending_segment_group"`
	Condition *condition     `json:"delete_condition"`
}

type pendingGroup struct {
	PendingID int64 `json:"pending_segment_group_id"`
	group
}

type condition struct {
	Version int64    `json:"version"`
	Terms   []string `json:"sub_conditions"`
}

const columnarFiles = "COLUMN_ORIENTED_FILE"

func parseJSONHeader(data []byte) (*header, error) {
	h := &header{}
	return h, json.Unmarshal(data, h)
}

func parseHeader(m alpha.Message) (*header, error) {
	h := &header{}
	for f := range m.Fields {
		switch f.Number {
		case 2:
			v := fileVersion{delta{Start: f.Int(2, 0), End: f.Int(3, 0), Hash: f.Int(4, 0)}, group{Segments: f.Int(1, 0)}}
			v.Rows = optional(f.Message, 8)
			h.Versions = append(h.Versions, v)
		case 5:
			h.Columns = append(h.Columns, parseColumn(f.Message))
		case 6:
			h.Created = f.Value
		case 9:
			h.FileType = enum(f.Value, "OLAP_DATA_FILE", columnarFiles)
		case 10:
			h.NextColumn = f.Value
		case 13:
			h.Conditions = append(h.Conditions, parseCondition(f.Message))
		case 15:
			h.KeysType = enum(f.Value, "DUP_KEYS", "UNIQUE_KEYS", "AGG_KEYS")
		case 16:
			h.Deltas = append(h.Deltas, parseDelta(f.Message))
		case 17:
			h.Pending = append(h.Pending, parsePending(f.Message))
		case 18:
			h.Incremental = append(h.Incremental, parseDelta(f.Message))
		}
	}
	return h, m.Err()
}

func enum(value int64, names ...string) string {
	if value >= 0 && value < int64(len(names)) {
		return names[value]
	}
	return fmt.Sprint(value)
}

// optional returns a field that is never negative, or nil if it is absent.
func optional(m alpha.Message, number int) *int64 {
	if x := m.Int(number, -1); x >= 0 {
		return &x
	}
	return nil
}

func parseColumn(m alpha.Message) headerColumn {
	c := headerColumn{
		Length: m.Int(4, 0), Key: m.Int(5, 0) != 0, Nullable: m.Int(11, 0) != 0, Bloom: m.Int(15, 0) != 0,
		Precision: optional(m, 9), Scale: optional(m, 10), UniqueID: optional(m, 12),
	}
	for f := range m.Fields {
		switch f.Number {
		case 1:
			c.Name = f.String()
		case 2:
			c.Type = f.String()
		case 3:
			c.Aggregation = f.String()
		case 6:
			c.Default = new(f.String())
		}
	}
	return c
}

func parseDelta(m alpha.Message) delta {
	d := delta{Start: m.Int(1, 0), End: m.Int(2, 0), Hash: m.Int(3, 0)}
	for f := range m.Fields {
		if f.Number == 5 {
			d.Groups = append(d.Groups, group{ID: f.Int(1, 0), Segments: f.Int(2, 0), Rows: optional(f.Message, 5), Empty: f.Int(7, 0) != 0})
		}
	}
	return d
}

func parsePending(m alpha.Message) pendingLoad {
	p := pendingLoad{Txn: m.Int(2, 0)}
	for f := range m.Fields {
		switch f.Number {
		case 4:
			p.Groups = append(p.Groups, pendingGroup{f.Int(1, 0), group{Segments: f.Int(2, 0), Empty: f.Int(5, 0) != 0}})
		case 5:
			p.Condition = new(parseCondition(f.Message))
		}
	}
	return p
}

func parseCondition(m alpha.Message) condition {
	c := condition{Version: m.Int(1, 0)}
	for f := range m.Fields {
		if f.Number == 2 {
			c.Terms = append(c.Terms, f.String())
		}
	}
	return c
}
