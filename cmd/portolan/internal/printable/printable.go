// Package printable keeps text that a user or a peer wrote from sending control sequences to a terminal.
package printable

import (
	"strconv"
	"strings"
	"unicode"
)

// Line spells out every character that does not print.
func Line(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}

// Lines is Line for a text whose line breaks and tabs are meant, such as several errors.
func Lines(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\t", "    "), "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}
