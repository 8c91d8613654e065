package engine

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/meta"
	"github.com/doric-db/doric/rowset"
)

// Image is some tables at one moment: all but the bytes of their segment files.
// Backups store it and clones send it as gzipped JSON, whose checksum covers it.
type Image struct {
	Format   int          `json:"format"`
	Database string       `json:"database"`
	Taken    time.Time    `json:"taken"`
	Tables   []TableImage `json:"tables"`
}

// TableImage is one table of an Image.
type TableImage struct {
	Name string `json:"name"`
	// Identity tells the table from any other, of whatever name and node.
	Identity   string            `json:"identity"`
	Definition json.RawMessage   `json:"definition"`
	Partitions []json.RawMessage `json:"partitions"`
	// Partial says that some partitions were left out.
	Partial bool          `json:"partial,omitempty"`
	Rowsets []RowsetImage `json:"rowsets"` // Those of a tablet are together, oldest first.
}

// RowsetImage is a visible rowset.
type RowsetImage struct {
	Tablet  uint64 `json:"tablet"`
	Version uint64 `json:"version"` // The last that it covers.
	// Meta and Deletes are in their binary forms.
	Meta    []byte `json:"meta"`
	Deletes []byte `json:"deletes,omitempty"`

	meta    *rowset.Meta
	deletes rowset.Deletes
}

// maxImageBytes bounds an image's JSON. Inline rowsets take at most 100 MiB of it, and a billion scattered deletes 400.
const maxImageBytes = 1 << 30

// Write writes the image in the form that ReadImage reads.
func (image *Image) Write(w io.Writer) error {
	zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // The level is valid.
	text, err := json.Marshal(image)
	if err == nil && len(text) > maxImageBytes {
		err = fmt.Errorf("the description of the tables takes over %d bytes; take fewer at once, or compact them", maxImageBytes)
	}
	if err == nil {
		_, err = zipped.Write(text)
	}
	if err != nil {
		return err
	}
	return zipped.Close()
}

// ReadImage reads and checks an image.
func ReadImage(r io.Reader) (*Image, error) {
	var text []byte
	zipped, err := gzip.NewReader(r)
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(zipped, maxImageBytes+1))
	}
	image := &Image{}
	if err == nil {
		err = json.Unmarshal(text, image)
	}
	if image.Format > meta.FormatVersion {
		return nil, fmt.Errorf("the tables are in storage format %d and this build reads up to %d; run a newer doric", image.Format, meta.FormatVersion)
	}
	for _, t := range image.Tables {
		versions := map[uint64]uint64{}
		for i := 0; i < len(t.Rowsets) && err == nil; i++ {
			r := &t.Rowsets[i]
			if err = r.decode(); err == nil && r.Version <= versions[r.Tablet] {
				err = fmt.Errorf("%w: the versions of tablet %d do not ascend", column.ErrCorrupt, r.Tablet)
			}
			versions[r.Tablet] = r.Version
		}
	}
	if err != nil {
		return nil, fmt.Errorf("reading the description of the tables: %w", err)
	}
	return image, nil
}

func (r *RowsetImage) decode() error {
	r.meta = &rowset.Meta{}
	if err := r.meta.UnmarshalBinary(r.Meta); err != nil {
		return err
	}
	if err := r.deletes.UnmarshalBinary(r.Deletes); err != nil {
		return err
	}
	return r.meta.Check(r.deletes)
}

// files names the rowset's segments, unless it is inline, wherever its own node keeps them.
func (r *RowsetImage) files() []string {
	return (&rowset.Meta{ID: r.meta.ID, Format: r.meta.Format, Segments: r.meta.Segments}).Files()
}

// Files yields the name and size of each segment file.
func (image *Image) Files() iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		for _, t := range image.Tables {
			for _, r := range t.Rowsets {
				for n, name := range r.files() {
					if !yield(name, r.meta.Segments[n].Bytes) {
						return
					}
				}
			}
		}
	}
}

// InlineBytes totals the rowsets that have no file, and travel in the image itself.
func (image *Image) InlineBytes() (n int64) {
	for _, t := range image.Tables {
		for _, r := range t.Rowsets {
			n += int64(len(r.meta.Inline))
		}
	}
	return n
}

// Transfer counts the segment files of a backup, restore or clone, and their bytes with those of inline rowsets.
// Those not copied were at the other end already.
type Transfer struct{ Tables, Files, Bytes, CopiedFiles, CopiedBytes int64 }

// Count adds a file.
func (t *Transfer) Count(size int64, copied bool) {
	if t.Files, t.Bytes = t.Files+1, t.Bytes+size; copied {
		t.CopiedFiles, t.CopiedBytes = t.CopiedFiles+1, t.CopiedBytes+size
	}
}

// CountInline adds bytes that have no file, and are always copied.
func (t *Transfer) CountInline(size int64) { t.Bytes, t.CopiedBytes = t.Bytes+size, t.CopiedBytes+size }
