package column

import "slices"

// Limits on the dictionaries that an Interner remembers besides the last.
const (
	maxRecodings      = 64
	maxRecodedEntries = 1 << 20
)

// recodings remembers what an Interner has looked up of other dictionaries. It starts with room
// for one, and makes more only when a dictionary comes back, as those of writers who take turns do.
type recodings struct {
	kept    []recoding // The most recently used is last.
	dropped []uint64
}

// recoding holds, for each entry of a dictionary, its code in the Interner plus one, or 0.
type recoding struct {
	id    uint64
	codes []uint32
}

// of returns the codes of a dictionary, for the caller to fill in.
func (r *recodings) of(d *Dictionary) []uint32 {
	at := slices.IndexFunc(r.kept, func(k recoding) bool { return k.id == d.ID })
	found := recoding{id: d.ID}
	switch {
	case at >= 0:
		found = r.kept[at]
		r.kept = slices.Delete(r.kept, at, at+1)
	case len(r.kept) == 0:
	case slices.Contains(r.dropped, d.ID) && len(r.kept) < maxRecodings && r.entries()+d.Values.Len() <= maxRecodedEntries:
	default:
		if len(r.dropped) == maxRecodings {
			r.dropped = slices.Delete(r.dropped, 0, 1)
		}
		r.dropped, found.codes = append(r.dropped, r.kept[0].id), r.kept[0].codes[:0]
		r.kept = slices.Delete(r.kept, 0, 1)
	}
	found.codes = append(found.codes, make([]uint32, d.Values.Len()-len(found.codes))...)
	r.kept = append(r.kept, found)
	return found.codes
}

func (r *recodings) entries() (n int) {
	for _, k := range r.kept {
		n += cap(k.codes)
	}
	return n
}

// forget keeps only the buffers.
func (r *recodings) forget() {
	for i := range r.kept {
		r.kept[i].id = 0
	}
	r.dropped = r.dropped[:0]
}
