package frontend

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/doric-db/doric/column"
)

// Schema is the reply to _schema.
type Schema struct {
	Status   int      `json:"status"`
	KeysType string   `json:"keysType"`
	Columns  []Column `json:"properties"`
}

// Column is one column of a Schema.
type Column struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Comment     string `json:"comment"`
	Aggregation string `json:"aggregation_type"`
	Nullable    string `json:"is_nullable"`
	Precision   string `json:"precision,omitempty"`
	Scale       string `json:"scale,omitempty"`
}

var keysTypes = [...]string{column.DuplicateKeys: "DUP_KEYS", column.UniqueKeys: "UNIQUE_KEYS", column.AggregateKeys: "AGG_KEYS"}

func (a API) schema(w http.ResponseWriter, database, name string) {
	table, err := a.Engine.Table(database, name)
	if err != nil {
		reply(w, Schema{}, err)
		return
	}
	schema := table.Definition().Schema
	described := Schema{Status: http.StatusOK, KeysType: keysTypes[schema.Model]}
	for i, c := range schema.Visible() {
		d := Column{Name: c.Name, Type: internalName(c.Type), Comment: c.Comment, Nullable: "No"}
		if i >= schema.Keys {
			d.Aggregation = c.Aggregation.String()
		}
		if c.Nullable {
			d.Nullable = "Yes"
		}
		if c.Type.Kind == column.Decimal {
			d.Precision, d.Scale = strconv.Itoa(int(c.Type.Precision)), strconv.Itoa(int(c.Type.Scale))
		}
		described.Columns = append(described.Columns, d)
	}
	reply(w, described, nil)
}

// internalName returns the name that Doris's own code has for a type, which connectors switch on.
func internalName(t column.Type) string {
	switch name := strings.ToUpper(t.Kind.String()); {
	case t.Kind.IsTime():
		return name + "V2"
	case t.Kind == column.String:
		return "STRING"
	case t.Kind != column.Decimal:
		return name
	case t.Precision <= 9:
		return "DECIMAL32"
	case t.Precision <= column.MaxNarrowPrecision:
		return "DECIMAL64"
	default:
		return "DECIMAL128"
	}
}
