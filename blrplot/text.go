package blrplot

import (
	"strings"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/encoding/charmap"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgeps"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
	"gonum.org/v1/plot/vg/vgtex"
)

// literal draws text as it was written, in every format. gonum/plot escapes text only in SVG: it
// pastes it into EPS and TeX as code, and into PDF as if it were Windows-1252.
type literal struct{ text.Plain }

func (l literal) Draw(c vg.Canvas, txt string, style text.Style, at vg.Point) {
	l.Plain.Draw(escaper{c}, txt, style, at)
}

type escaper struct{ vg.Canvas }

// FillString writes the line as text if the format's fonts can show it, and otherwise as outlines.
func (e escaper) FillString(face font.Face, at vg.Point, line string) {
	switch c := unwrap(e.Canvas).(type) {
	case *vgsvg.Canvas:
		c.FillString(face, at, line) // the viewer finds a font for any letter
		return
	case *vgpdf.Canvas:
		if encoded, err := charmap.Windows1252.NewEncoder().String(line); err == nil {
			c.FillString(face, at, encoded)
			return
		}
	case *vgtex.Canvas:
		if !strings.ContainsFunc(line, foreignToTeX) {
			// The canvas centres the text by the width of its source.
			source := teX.Replace(line)
			at.X += (face.Width(line) - face.Width(source)) / 2
			c.FillString(face, at, source)
			return
		}
	case *vgeps.Canvas:
		// The font is not embedded, and the Courier that a reader puts in its place overflows.
	default:
		// An image leaves out a letter that the font lacks, whose outline is at least a box.
		if covers(face, line) {
			c.FillString(face, at, line)
			return
		}
	}
	e.Fill(outline(face, at, line))
}

func unwrap(c vg.Canvas) vg.Canvas {
	switch c := c.(type) {
	case draw.Canvas:
		return unwrap(c.Canvas)
	case *draw.Canvas:
		return unwrap(c.Canvas)
	}
	return c
}

var teX = strings.NewReplacer(
	`#`, `\#`, `$`, `\$`, `%`, `\%`, `&`, `\&`, `_`, `\_`, `{`, `\{`, `}`, `\}`, `--`, `-{}-{}`,
	`\`, `\textbackslash{}`, `^`, `\textasciicircum{}`, `~`, `\textasciitilde{}`,
	`<`, `\textless{}`, `>`, `\textgreater{}`, `|`, `\textbar{}`)

// foreignToTeX reports whether r needs a package, or is a quote, which TeX would curl.
func foreignToTeX(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune("\"'`", r) }

func covers(face font.Face, line string) bool {
	return !strings.ContainsFunc(line, func(r rune) bool {
		glyph, err := face.Face.GlyphIndex(nil, r)
		return glyph == 0 || err != nil
	})
}

// outline returns the shapes of the line's letters, with the baseline starting at origin.
func outline(face font.Face, origin vg.Point, line string) (path vg.Path) {
	var buffer sfnt.Buffer
	em := fixed.Int26_6(face.Face.UnitsPerEm())
	scale := face.Font.Size / vg.Length(em)
	for _, r := range line {
		// A failed look-up gives glyph 0, the font's box for a missing letter.
		glyph, _ := face.Face.GlyphIndex(&buffer, r)
		if segments, err := face.Face.LoadGlyph(&buffer, glyph, em, nil); err == nil {
			trace(&path, segments, origin, scale)
		}
		origin.X += face.Width(string(r))
	}
	return path
}

// trace appends one glyph, whose y axis points down.
func trace(path *vg.Path, segments sfnt.Segments, origin vg.Point, scale vg.Length) {
	var pen vg.Point
	for _, segment := range segments {
		var p [3]vg.Point
		for k, arg := range segment.Args {
			p[k] = origin.Add(vg.Point{X: vg.Length(arg.X), Y: -vg.Length(arg.Y)}.Scale(scale))
		}
		switch segment.Op {
		case sfnt.SegmentOpMoveTo:
			path.Move(p[0])
			pen = p[0]
		case sfnt.SegmentOpLineTo:
			path.Line(p[0])
			pen = p[0]
		case sfnt.SegmentOpQuadTo:
			// As the equal cubic, since the EPS canvas bends a quadratic wrongly.
			pull := p[0].Scale(2.0 / 3)
			path.CubeTo(pen.Scale(1.0/3).Add(pull), p[1].Scale(1.0/3).Add(pull), p[1])
			pen = p[1]
		case sfnt.SegmentOpCubeTo:
			path.CubeTo(p[0], p[1], p[2])
			pen = p[2]
		}
	}
}
