package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// chart draws each row's ratio as a bar from 1x, on a logarithmic axis.
func chart(rows []row) string {
	const width, top, rowHeight, origin, perDoubling = 820, 52, 24, 400, 52
	x := func(ratio float64) float64 { return origin + perDoubling*math.Log2(min(max(ratio, 0.4), 140)) }
	bottom := top + rowHeight*len(rows)
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13" fill="#222">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="12" y="22" font-size="15" font-weight="bold">Doric against the better of DuckDB and ClickHouse on each measure</text>
`, width, bottom+12)
	for ratio := 0.5; ratio <= 128; ratio *= 2 {
		fmt.Fprintf(&svg, `<path d="M%.0f %dV%d" stroke="#ddd"/><text x="%[1]f" y="%[4]d" text-anchor="middle" fill="#666">%[5]gx</text>`+"\n",
			x(ratio), top-4, bottom, top-9, ratio)
	}
	for i, r := range rows {
		y, colour := top+i*rowHeight, "#2b6cb0"
		if r.ratio < 1 {
			colour = "#c05621"
		}
		left, right := min(origin, x(r.ratio)), max(origin, x(r.ratio))
		fmt.Fprintf(&svg, `<text x="12" y="%d">%s</text><rect x="%.0f" y="%d" width="%.0f" height="16" fill="%s"/><text x="%.0f" y="%[1]d">%.1[8]fx</text>`+"\n",
			y+16, html.EscapeString(strings.ReplaceAll(r.name, "`", "")), left, y+3, max(1, right-left), colour, right+6, r.ratio)
	}
	return svg.String() + "</svg>\n"
}
