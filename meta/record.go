package meta

// Record is a small named value that another part of Doric keeps, such as a
// user, a job or a stream's offsets. Writing one with a nil Value deletes it.
type Record struct {
	Kind, Name string
	Value      []byte
}

func keyOfRecord(kind, name string) []byte { return []byte(string(recordKey) + kind + "\x00" + name) }

// PutRecords stores or deletes records.
func (b *Batch) PutRecords(records ...Record) {
	for _, r := range records {
		if key := keyOfRecord(r.Kind, r.Name); r.Value == nil {
			b.delete(key)
		} else {
			b.set(key, r.Value)
		}
	}
}

// Record returns the value of a record, or nil.
func (s *Store) Record(kind, name string) ([]byte, error) { return s.get(keyOfRecord(kind, name)) }

// Records returns the records of a kind, sorted by name.
func (s *Store) Records(kind string) (records []Record, err error) {
	prefix := keyOfRecord(kind, "")
	err = s.scan(prefix, func(key, value []byte) error {
		records = append(records, Record{kind, string(key[len(prefix):]), append([]byte{}, value...)})
		return nil
	})
	return records, err
}
