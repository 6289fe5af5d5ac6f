// Package blrplot draws posteriors and their checks with gonum/plot. Each function returns a plot
// that can be edited further, and saved as PNG, JPEG, TIFF, SVG, PDF, EPS or TeX.
//
// Names, titles and labels appear as written, and are never read as markup. Where the fonts of PDF,
// EPS or TeX lack a letter, that line is drawn as outlines. The font covers Latin, Greek and
// Cyrillic. Other letters show as boxes, except in SVG, until you set a font in the text styles.
//
// The legend has a margin of its own. To remove both, set the plot's Legend to plot.NewLegend().
//
// Errors wrap those of package blr.
package blrplot
