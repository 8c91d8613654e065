package segment

import "github.com/doric-db/doric/column"

// Verify reads and decodes every page, bypassing the cache.
func (r *Reader) Verify() error {
	r, err := open(&Reader{&contents{name: r.name, size: r.size, data: r.data}, r.file}, nil)
	if err != nil {
		return err
	}
	if r.keyIndex.at.size > 0 {
		if _, err := r.loadKeyIndex(nil); err != nil {
			return err
		}
	}
	for i := range r.Chunks() {
		if err := r.verifyBloom(&r.chunks[i].keyFilter); err != nil {
			return err
		}
	}
	return r.eachPiece(func(c *Cursor, _ int, cc *columnCursor) error {
		if c.block == 0 {
			if err := r.verifyBloom(&cc.index.bloom); err != nil {
				return err
			}
		}
		_, err := c.Read(0, nil)
		return err
	})
}

func (r *Reader) verifyBloom(s *storedBloom) (err error) {
	if s.at.size > 0 {
		_, err = r.loadBloom(s, nil)
	}
	return err
}

// eachPiece calls visit for each block of each column, in stored order, with a cursor on just that.
func (r *Reader) eachPiece(visit func(c *Cursor, position int, cc *columnCursor) error) error {
	c := Cursor{NoFill: true}
	for chunk := range r.Chunks() {
		for position := range r.ids {
			c.Bind(r, r.ids[position:position+1])
			for block, end := r.ChunkBlocks(chunk); block < end; block++ {
				c.Seek(block)
				cc, err := c.column(0)
				if err == nil {
					err = visit(&c, position, cc)
				}
				if err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// ColumnInfo says how a column is stored.
type ColumnInfo struct {
	ID                     column.ID
	Type                   column.Type
	Bytes                  int64 // In all, the next two included.
	Dictionary, BloomBytes int64
	Encodings              map[string]int // How many pages use each.
}

// Describe reads every page to say how each column is stored.
func (r *Reader) Describe() ([]ColumnInfo, error) {
	infos := make([]ColumnInfo, len(r.columns))
	for i := range infos {
		infos[i] = ColumnInfo{ID: r.ids[i], Type: r.columns[i].typ, Encodings: map[string]int{}}
	}
	return infos, r.eachPiece(func(c *Cursor, position int, cc *columnCursor) error {
		info := &infos[position]
		if c.block == 0 {
			info.BloomBytes += cc.index.bloom.at.size
			info.Bytes += cc.index.bloom.at.size + r.storedIndex(c.chunk, position).at.size
		}
		return info.addBlock(c, cc, &cc.index.root)
	})
}

func (info *ColumnInfo) addBlock(c *Cursor, cc *columnCursor, s *stream) error {
	if c.block == 0 {
		dictionary := s.pages[s.dictionaryPages].at.offset - s.pages[0].at.offset
		info.Dictionary += dictionary
		info.Bytes += dictionary
	}
	page, err := c.blockPage(s, cc.cursorOf(s), true)
	if err != nil {
		return err
	}
	info.Bytes += s.pages[s.blockPage(c.block)].at.size
	info.Encodings[page.Encodings()]++
	for i := range s.children {
		if err := info.addBlock(c, cc, &s.children[i]); err != nil {
			return err
		}
	}
	return nil
}
