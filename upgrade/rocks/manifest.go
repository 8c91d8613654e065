package rocks

// manifest is the column families by ID.
type manifest map[uint64]*family

type family struct {
	name      string
	oldestLog uint64
	tables    map[uint64]bool // By file number.
}

// The tags of a manifest's record.
const (
	tagComparator    = 1
	tagOldestLog     = 2
	tagNextFile      = 3
	tagLastSequence  = 4
	tagCompactFrom   = 5
	tagRemoveTable   = 6
	tagAddTable      = 7
	tagPreviousLog   = 9
	tagKeptLog       = 10
	tagAddTable2     = 100 // With sequence numbers.
	tagAddTable3     = 102 // And a path.
	tagAddTable4     = 103 // With sequence numbers and tagged fields.
	tagFamily        = 200
	tagCreateFamily  = 201
	tagDropFamily    = 202
	tagHighestFamily = 203

	lastTableField    = 1
	requiredFieldFlag = 64
)

func (m manifest) find(name string) (uint64, *family) {
	for id, f := range m {
		if f.name == name {
			return id, f
		}
	}
	return 0, nil
}

// apply reads one record. That may name its family last, so the changes wait until the end.
func (m manifest) apply(d *decoder) {
	var id uint64
	var change family
	var added, removed []uint64
	dropped := false
	for len(d.data) > 0 {
		switch tag := d.number(); tag {
		case tagComparator:
			d.bytes()
		case tagOldestLog:
			change.oldestLog = d.number()
		case tagNextFile, tagLastSequence, tagPreviousLog, tagKeptLog, tagHighestFamily:
			d.number()
		case tagCompactFrom:
			d.number()
			d.bytes()
		case tagRemoveTable:
			d.number()
			removed = append(removed, d.number())
		case tagAddTable, tagAddTable2, tagAddTable3, tagAddTable4:
			added = append(added, readAddedTable(d, tag))
		case tagFamily:
			id = d.number()
		case tagCreateFamily:
			change.name = string(d.bytes())
		case tagDropFamily:
			dropped = true
		default:
			d.fail("tag %d is from a later RocksDB than Doris 0.10's", tag)
		}
	}
	if m[id] == nil {
		m[id] = &family{name: change.name, tables: map[uint64]bool{}}
	}
	f := m[id]
	f.oldestLog = max(f.oldestLog, change.oldestLog)
	for _, number := range removed {
		delete(f.tables, number)
	}
	for _, number := range added {
		f.tables[number] = true
	}
	if dropped {
		delete(m, id)
	}
}

// readAddedTable returns the table's file number.
func readAddedTable(d *decoder, tag uint64) uint64 {
	d.number() // Level.
	number := d.number()
	if tag == tagAddTable3 {
		d.number() // Path.
	}
	d.number() // Size.
	d.bytes()  // Least and greatest key.
	d.bytes()
	if tag != tagAddTable {
		d.number() // Least and greatest sequence.
		d.number()
	}
	for tag == tagAddTable4 && d.err == nil {
		field := d.number()
		if field == lastTableField {
			break
		}
		if d.bytes(); field&requiredFieldFlag != 0 {
			d.fail("table %d has the unknown field %d", number, field)
		}
	}
	return number
}
