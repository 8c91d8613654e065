package meta

import "time"

// Stats counts the requests made of a Store.
type Stats struct {
	Reads, Writes       int64
	ReadTime, WriteTime time.Duration
}
