// Package label names coefficients in tables and pictures.
package label

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Coefficient returns the name of coefficient j, which is the intercept if j equals features.
func Coefficient(names []string, j, features int) string {
	switch {
	case j == features:
		return "(intercept)"
	case j >= len(names) || names[j] == "":
		return "x" + strconv.Itoa(j)
	}
	return Text(names[j])
}

// Text returns a user's name, quoted if it would break a table or an SVG file, as a newline would.
func Text(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(name)
	}
	return name
}
