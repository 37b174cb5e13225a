package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// series is the CPU time per query of one server.
type series struct {
	name   string
	points []point
}

type point struct {
	hosts        int
	microseconds float64
}

// logAxis maps the values from low to high onto the pixels from start to end.
type logAxis struct{ low, high, start, end float64 }

func (a logAxis) at(value float64) float64 {
	return a.start + (a.end-a.start)*math.Log(value/a.low)/math.Log(a.high/a.low)
}

// plot draws cost against hosts as SVG. Both axes are logarithmic, since the servers differ by orders of magnitude.
func plot(all []series) string {
	const left, right, top, bottom = 70, 520, 50, 310
	sizes := map[int]bool{}
	cheapest, dearest := math.Inf(1), 0.0
	for _, s := range all {
		for _, p := range s.points {
			sizes[p.hosts] = true
			cheapest, dearest = min(cheapest, p.microseconds), max(dearest, p.microseconds)
		}
	}
	hosts := slices.Sorted(maps.Keys(sizes))
	lowest, highest := int(math.Floor(math.Log10(cheapest))), int(math.Floor(math.Log10(dearest)))+1
	x := logAxis{float64(hosts[0]) / 1.5, float64(hosts[len(hosts)-1]) * 1.5, left, right}
	y := logAxis{math.Pow10(lowest), math.Pow10(highest), bottom, top}

	var svg strings.Builder
	text := func(x, y float64, anchor, colour, words string) {
		fmt.Fprintf(&svg, `<text x="%.1f" y="%.1f" text-anchor="%s" fill="%s">%s</text>`+"\n", x, y, anchor, colour, words)
	}
	svg.WriteString(`<svg xmlns="http://www.w3.org/2000/svg" width="640" height="360" viewBox="0 0 640 360" font-family="sans-serif" font-size="13" role="img">
<title>CPU time per query against the number of hosts</title>
<rect width="640" height="360" fill="white"/>
`)
	text(left, 28, "start", "#222", "CPU time per UDP query, in µs (lower is better)")
	text((left+right)/2, bottom+40, "middle", "#222", "Hosts")
	for power := lowest; power <= highest; power++ {
		for _, step := range []float64{1, 2, 5} {
			if value := step * math.Pow10(power); value <= y.high {
				fmt.Fprintf(&svg, `<path d="M%d %.1fH%d" stroke="#ddd"/>`+"\n", left, y.at(value), right)
				text(left-8, y.at(value)+4, "end", "#555", fmt.Sprintf("%.6g", value))
			}
		}
	}
	for _, size := range hosts {
		text(x.at(float64(size)), bottom+20, "middle", "#555", count(size))
	}
	colours := map[string]string{portolanName: "#0072b2", k8gbName: "#d55e00", "gdnsd": "#666"}
	for i, s := range all {
		var corners []string
		for _, p := range s.points {
			cx, cy := x.at(float64(p.hosts)), y.at(p.microseconds)
			corners = append(corners, fmt.Sprintf("%.1f,%.1f", cx, cy))
			fmt.Fprintf(&svg, `<circle cx="%.1f" cy="%.1f" r="4" fill="%s"><title>%.1f µs</title></circle>`+"\n", cx, cy, colours[s.name], p.microseconds)
		}
		fmt.Fprintf(&svg, `<polyline points="%s" fill="none" stroke="%s" stroke-width="2"/>`+"\n", strings.Join(corners, " "), colours[s.name])
		text(right+20, float64(top+10+20*i), "start", colours[s.name], "● "+title(s.name))
	}
	return svg.String() + "</svg>\n"
}
