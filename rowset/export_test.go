package rowset

// Seal ends the active memtable early and, unlike Spill, keeps its buffers for the next.
func (w *Writer) Seal() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sealLocked()
}
