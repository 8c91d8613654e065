package meta

import "bytes"

// PutDatabase stores a database.
func (b *Batch) PutDatabase(name string, id uint64) {
	b.setNumber(append([]byte{databaseKey}, name...), id)
}

// DeleteDatabase deletes a database and its labels, but not its tables.
func (b *Batch) DeleteDatabase(name string, id uint64) {
	b.delete(append([]byte{databaseKey}, name...))
	b.deletePrefix(numberKey(labelKey, id))
}

// Databases returns the ID of each database by name.
func (s *Store) Databases() (map[string]uint64, error) {
	ids := map[string]uint64{}
	return ids, s.scan([]byte{databaseKey}, func(key, value []byte) (err error) {
		ids[string(key[1:])], err = decodeNumber(key, value)
		return err
	})
}

// Table is a table's stored definition, as JSON.
type Table struct {
	ID         uint64
	Definition []byte
	Partitions [][]byte // By ID.
}

// PutTable stores a table's definition, without its partitions, as JSON.
func (b *Batch) PutTable(id uint64, definition any) { b.setJSON(numberKey(tableKey, id), definition) }

// DeleteTable deletes a table's definition, but not its partitions'.
func (b *Batch) DeleteTable(id uint64) { b.delete(numberKey(tableKey, id)) }

// PutPartition stores a partition's definition as JSON.
func (b *Batch) PutPartition(table, id uint64, definition any) {
	b.setJSON(numberKey(tableKey, table, id), definition)
}

// DeletePartition deletes a partition's definition, but not its tablets.
func (b *Batch) DeletePartition(table, id uint64) { b.delete(numberKey(tableKey, table, id)) }

// Tables returns every table.
func (s *Store) Tables() (tables []Table, err error) {
	err = s.scan([]byte{tableKey}, func(key, value []byte) error {
		switch last := len(tables) - 1; {
		case len(key) == 1+8:
			tables = append(tables, Table{ID: numberAt(key[1:], 0), Definition: bytes.Clone(value)})
		case len(key) == 1+16 && last >= 0 && tables[last].ID == numberAt(key[1:], 0):
			tables[last].Partitions = append(tables[last].Partitions, bytes.Clone(value))
		default:
			return corrupt(key)
		}
		return nil
	})
	return tables, err
}
