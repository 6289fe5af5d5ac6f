// Package blrplot draws posteriors and their checks with gonum/plot. Each function returns a plot
// that can be edited further, and saved as PNG, JPEG, TIFF, SVG, PDF, EPS or TeX.
//
// Names, titles and labels appear as written, and are never read as markup. They are drawn as
// outlines in EPS, and in PDF and TeX where those formats' fonts lack a letter. The font covers
// Latin, Greek and Cyrillic. Other letters show as boxes, except in SVG, until you set a font in
// the plot's text styles.
//
// The legend has a margin of its own. To remove both, set the plot's Legend to plot.NewLegend().
//
// Errors wrap those of package blr.
package blrplot
