// Package label names coefficients in tables and pictures.
package label

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Coefficient returns the name of coefficient j, which is the intercept if j equals features.
// A name that would break a table or an SVG file, such as one with a newline, is quoted.
func Coefficient(names []string, j, features int) string {
	switch {
	case j == features:
		return "(intercept)"
	case j >= len(names) || names[j] == "":
		return "x" + strconv.Itoa(j)
	case !utf8.ValidString(names[j]) || strings.ContainsFunc(names[j], func(r rune) bool { return !strconv.IsGraphic(r) }):
		return strconv.QuoteToGraphic(names[j])
	}
	return names[j]
}
