package parquet

import (
	"errors"

	"github.com/doric-db/doric/internal/format/columnar"
	"github.com/doric-db/doric/internal/format/foreign"
)

// This file reads the structs of parquet.thrift that a reader needs. The cases are its field IDs.

type physicalType int

const (
	physicalBoolean physicalType = iota
	physicalInt32
	physicalInt64
	physicalInt96
	physicalFloat
	physicalDouble
	physicalBytes
	physicalFixed
	physicalNone // A group.
)

const (
	required = iota
	optional
	repeated
)

// logicalType numbers the members of the LogicalType union.
type logicalType int

const (
	logicalNone      logicalType = 0
	logicalString    logicalType = 1
	logicalMap       logicalType = 2
	logicalList      logicalType = 3
	logicalEnum      logicalType = 4
	logicalDecimal   logicalType = 5
	logicalDate      logicalType = 6
	logicalTime      logicalType = 7
	logicalTimestamp logicalType = 8
	logicalInterval  logicalType = 9 // Only a converted type, but its number is reserved.
	logicalInteger   logicalType = 10
	logicalNull      logicalType = 11
	logicalJSON      logicalType = 12
	logicalBSON      logicalType = 13
	logicalUUID      logicalType = 14
	logicalFloat16   logicalType = 15
)

// annotation is a logical type with its parameters.
type annotation struct {
	logical          logicalType
	precision, scale int
	bits             int
	unsigned         bool
	unit             foreign.Unit
	instant          bool
}

// convertedTypes gives the meaning of each ConvertedType, the annotation of older writers.
var convertedTypes = [...]annotation{
	{logical: logicalString},
	{logical: logicalMap},
	{logical: logicalMap}, // MAP_KEY_VALUE, which some writers put in MAP's place.
	{logical: logicalList},
	{logical: logicalEnum},
	{logical: logicalDecimal},
	{logical: logicalDate},
	{logical: logicalTime, unit: foreign.Millis},
	{logical: logicalTime, unit: foreign.Micros},
	{logical: logicalTimestamp, unit: foreign.Millis, instant: true},
	{logical: logicalTimestamp, unit: foreign.Micros, instant: true},
	{logical: logicalInteger, bits: 8, unsigned: true},
	{logical: logicalInteger, bits: 16, unsigned: true},
	{logical: logicalInteger, bits: 32, unsigned: true},
	{logical: logicalInteger, bits: 64, unsigned: true},
	{logical: logicalInteger, bits: 8},
	{logical: logicalInteger, bits: 16},
	{logical: logicalInteger, bits: 32},
	{logical: logicalInteger, bits: 64},
	{logical: logicalJSON},
	{logical: logicalBSON},
	{logical: logicalInterval},
}

// element is one node of the schema, which is stored depth first.
type element struct {
	name       string
	physical   physicalType
	width      int // Of a fixed-length byte array.
	repetition int
	children   int
	annotation
}

type footer struct {
	schema []element
	rows   int64
	groups []rowGroup
	// typeOrdered says for each leaf whether its bounds follow the order of its logical type.
	typeOrdered []bool
}

type rowGroup struct {
	rows   int64
	chunks []chunk
}

// chunk is one leaf of one row group.
type chunk struct {
	physical                 physicalType
	codec                    int
	values, decodedSize      int64
	dataStart, dictStart     int64
	stats                    statistics
	bloomStart               int64
	offsetIndex, columnIndex extent
}

type extent struct{ start, size int64 }

type statistics struct {
	min, max             []byte // Nil if absent.
	signedMin, signedMax []byte // From older writers, who compared everything as signed.
	nulls, nans          int64  // Negative if absent.
}

var (
	errEncrypted = errors.New("encrypted Parquet files are not supported")
	errExternal  = errors.New("column chunks in other files are not supported: read those files instead")
)

func (f *footer) read(t *thrift) {
	found := 0
	for id := range t.fields() {
		switch id {
		case 2:
			for range t.elements() {
				if f.schema = append(f.schema, readElement(t)); len(f.schema) > columnar.MaxSchemaParts {
					t.fail(columnar.ErrLargeSchema)
				}
			}
		case 3:
			f.rows = t.int64()
		case 4:
			for range t.elements() {
				f.groups = append(f.groups, readRowGroup(t))
			}
		case 7:
			for range t.elements() {
				f.typeOrdered = append(f.typeOrdered, t.union() == 1)
			}
		case 8:
			t.fail(errEncrypted)
		}
		found |= 1 << (id & 31)
	}
	t.require(found, 1<<2|1<<3|1<<4)
}

// require fails unless the fields whose IDs are the bits of wanted were found.
func (t *thrift) require(found, wanted int) {
	if found&wanted != wanted {
		t.fail(errBadMetadata)
	}
}

func readElement(t *thrift) element {
	e := element{physical: physicalNone}
	var converted annotation
	found := 0
	for id := range t.fields() {
		switch id {
		case 1:
			e.physical = physicalType(t.count())
		case 2:
			e.width = int(t.int64())
		case 3:
			e.repetition = t.count()
		case 4:
			e.name = string(t.bytes())
		case 5:
			e.children = t.count()
		case 6:
			if n := t.count(); n < len(convertedTypes) {
				precision, scale := converted.precision, converted.scale
				converted = convertedTypes[n]
				converted.precision, converted.scale = precision, scale
			}
		case 7:
			converted.scale = int(t.int64())
		case 8:
			converted.precision = int(t.int64())
		case 10:
			e.annotation = readAnnotation(t)
		}
		found |= 1 << (id & 31)
	}
	t.require(found, 1<<4)
	if e.logical == logicalNone {
		e.annotation = converted
	}
	return e
}

func readAnnotation(t *thrift) (a annotation) {
	for member := range t.fields() {
		a.logical = logicalType(member)
		timed := a.logical == logicalTime || a.logical == logicalTimestamp
		for id := range t.fields() {
			switch {
			case a.logical == logicalDecimal && id == 1:
				a.scale = t.count()
			case a.logical == logicalDecimal && id == 2:
				a.precision = t.count()
			case a.logical == logicalInteger && id == 1:
				a.bits = t.count()
			case a.logical == logicalInteger && id == 2:
				a.unsigned = !t.bool()
			case timed && id == 1:
				a.instant = t.bool()
			case timed && id == 2:
				a.unit = foreign.Unit(3 * t.union()) // MILLIS, MICROS and NANOS are 1, 2 and 3.
			}
		}
	}
	return a
}

func readRowGroup(t *thrift) (g rowGroup) {
	found := 0
	for id := range t.fields() {
		switch id {
		case 1:
			for range t.elements() {
				g.chunks = append(g.chunks, readChunk(t))
			}
		case 3:
			g.rows = t.int64()
		}
		found |= 1 << (id & 31)
	}
	t.require(found, 1<<1|1<<3)
	return g
}

func readChunk(t *thrift) (c chunk) {
	found := 0
	for id := range t.fields() {
		switch id {
		case 1:
			if len(t.bytes()) > 0 {
				t.fail(errExternal)
			}
		case 3:
			c.readMetadata(t)
		case 4:
			c.offsetIndex.start = t.int64()
		case 5:
			c.offsetIndex.size = t.int64()
		case 6:
			c.columnIndex.start = t.int64()
		case 7:
			c.columnIndex.size = t.int64()
		case 8:
			t.fail(errEncrypted)
		}
		found |= 1 << (id & 31)
	}
	t.require(found, 1<<3)
	return c
}

func (c *chunk) readMetadata(t *thrift) {
	c.stats = statistics{nulls: -1, nans: -1}
	found := 0
	for id := range t.fields() {
		switch id {
		case 1:
			c.physical = physicalType(t.count())
		case 4:
			c.codec = t.count()
		case 5:
			c.values = t.int64()
		case 6:
			c.decodedSize = t.int64()
		case 9:
			c.dataStart = t.int64()
		case 11:
			c.dictStart = t.int64()
		case 12:
			c.stats.read(t)
		case 14:
			c.bloomStart = t.int64()
		}
		found |= 1 << (id & 31)
	}
	t.require(found, 1<<1|1<<4|1<<5|1<<9)
}

// start returns the offset of the chunk's first page. Some writers store 0 for a page that is absent.
func (c *chunk) start() int64 {
	if c.dictStart > 0 && (c.dictStart < c.dataStart || c.dataStart == 0) {
		return c.dictStart
	}
	return c.dataStart
}

func (s *statistics) read(t *thrift) {
	for id := range t.fields() {
		switch id {
		case 1:
			s.signedMax = t.bytes()
		case 2:
			s.signedMin = t.bytes()
		case 3:
			s.nulls = t.int64()
		case 5:
			s.max = t.bytes()
		case 6:
			s.min = t.bytes()
		case 9:
			s.nans = t.int64()
		}
	}
}
