package meta

// Record is a small named value that another part of Doric keeps, such as a
// user, a job or a stream's offsets. Writing one with a nil Value deletes it.
type Record struct {
	Kind, Name string
	Value      []byte
}
