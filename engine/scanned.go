package engine

// Scanned returns the IDs of the tablets that a scan would read, so that they can be read one by one.
func (s *Snapshot) Scanned(scan Scan) ([]uint64, error) {
	tablets, _, err := s.state.prune(scan)
	ids := make([]uint64, len(tablets))
	for i, t := range tablets {
		ids[i] = t.id
	}
	return ids, err
}
