package infer

import (
	"github.com/go-faster/jx"

	"github.com/doric-db/doric/column"
)

// jsonValues counts what only JSON can hold.
type jsonValues struct {
	arrays, objects int
	elements        *Column
	unescaped       []byte
}

// nestedType returns an array type if every value is an array of like scalars, and JSON for other nested values.
func (j *jsonValues) nestedType(values int) (column.Type, bool) {
	if j.arrays+j.objects == 0 {
		return column.Type{}, false
	}
	if e := j.elements; j.arrays == values && e.json.arrays+e.json.objects == 0 {
		// Text beside numbers would lose the difference between them.
		if t := e.Type(); t.Kind != column.String || e.point.count+e.booleans == 0 {
			return column.ArrayOf(t), true
		}
	}
	return column.Of(column.JSON), true
}

// AddJSON takes in one value that is valid, compact JSON. A string stays text unless it is a time that starts with its year.
func (c *Column) AddJSON(value []byte) { c.addJSON(value, true) }

func (c *Column) addJSON(value []byte, outermost bool) {
	j := &c.json
	switch value[0] {
	case 'n':
		return
	case '"':
		if c.dayFirst.count == c.values { // Still all times.
			j.unescaped = column.AppendUnescaped(j.unescaped[:0], value[1:len(value)-1])
			c.addYearFirst(j.unescaped)
		}
	case '{':
		j.objects++
	case '[':
		if j.arrays++; outermost {
			c.addElements(value)
		}
	case 't', 'f':
		c.booleans++
	default:
		c.point.add(value)
		c.point.measured = true // JSON says that it is a number.
	}
	c.values++
}

func (c *Column) addElements(array []byte) {
	if c.json.elements == nil {
		c.json.elements = new(Column)
	}
	_ = jx.DecodeBytes(array).Arr(func(d *jx.Decoder) error { // It is valid.
		element, err := d.Raw()
		if err == nil {
			c.json.elements.addJSON(element, false)
		}
		return err
	})
}
