package main

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// results has a row for each measure, with a cell for each system that reached it.
type results struct {
	systems []string
	rows    []row
	costs   []series
}

type row struct {
	scenario        int
	measure, target string
	cells           map[string]cell
}

type cell struct {
	figure string
	met    bool
}

func (r *results) add(scenario int, measure, target, system string, c cell) {
	i := slices.IndexFunc(r.rows, func(other row) bool { return other.measure == measure })
	if i < 0 {
		i, r.rows = len(r.rows), append(r.rows, row{scenario, measure, target, map[string]cell{}})
	}
	r.rows[i].cells[system] = c
}

// addCost keeps the first figure for a size, since gdnsd is measured again beside each system.
func (r *results) addCost(name string, hosts int, microseconds float64) {
	i := slices.IndexFunc(r.costs, func(s series) bool { return s.name == name })
	if i < 0 {
		i, r.costs = len(r.costs), append(r.costs, series{name: name})
	}
	if !slices.ContainsFunc(r.costs[i].points, func(p point) bool { return p.hosts == hosts }) {
		r.costs[i].points = append(r.costs[i].points, point{hosts, microseconds})
	}
}

// markdown marks only Portolan's figures as met or missed: the targets are its own.
func (r *results) markdown() string {
	var table strings.Builder
	line := func(cells ...string) { table.WriteString("| " + strings.Join(cells, " | ") + " |\n") }
	header := []string{"Measure", "Target"}
	for _, system := range r.systems {
		header = append(header, title(system))
	}
	line(header...)
	table.WriteString(strings.Repeat("|---", len(header)) + "|\n")
	for _, row := range slices.SortedStableFunc(slices.Values(r.rows), func(a, b row) int { return cmp.Compare(a.scenario, b.scenario) }) {
		cells := []string{row.measure, row.target}
		for _, system := range r.systems {
			switch c, measured := row.cells[system]; {
			case !measured:
				cells = append(cells, "not measured")
			case system != portolanName || row.target == "":
				cells = append(cells, c.figure)
			case c.met:
				cells = append(cells, c.figure+", met")
			default:
				cells = append(cells, c.figure+", **missed**")
			}
		}
		line(cells...)
	}
	return table.String()
}

func title(system string) string {
	if system == portolanName {
		return "Portolan"
	}
	return system
}

// count writes 10000 as 10,000.
func count(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
