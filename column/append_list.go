package column

// appendLists appends the elements that spans, which are v's newest, locate in src's children, and points spans at the copies.
// It copies long stretches of elements as ranges, and the rest by listing their rows, many lists at a time.
func (v *Vector) appendLists(spans []Span, src *Vector) {
	const longStretch, mostListed = 32, 1024
	if len(spans) == 1 {
		start, from := uint32(v.Children[0].Len()), spans[0]
		v.appendElements(src, from)
		spans[0] = Span{start, start + uint32(from.Len())}
		return
	}
	var buffer [mostListed + longStretch]uint32
	listed, end := 0, uint32(v.Children[0].Len())
	flush := func() {
		for i, child := range v.Children {
			child.AppendRows(src.Children[i], buffer[:listed])
		}
		listed = 0
	}
	for i := 0; i < len(spans); {
		stretch := Span{spans[i].Start, spans[i].Start}
		for ; i < len(spans) && (spans[i].Start == stretch.End || spans[i].Len() == 0); i++ {
			n := uint32(spans[i].Len())
			spans[i], end, stretch.End = Span{end, end + n}, end+n, stretch.End+n
		}
		if stretch.Len() >= longStretch {
			flush()
			v.appendElements(src, stretch)
			continue
		}
		for row := stretch.Start; row < stretch.End; row++ {
			buffer[listed] = row
			listed++
		}
		if listed >= mostListed {
			flush()
		}
	}
	flush()
}

func (v *Vector) appendElements(src *Vector, elements Span) {
	for i, child := range v.Children {
		child.AppendRange(src.Children[i], int(elements.Start), int(elements.End))
	}
}
