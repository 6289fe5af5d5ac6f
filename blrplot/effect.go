package blrplot

import (
	"image/color"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/blr/blr"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/frame"
	"github.com/blr/blr/internal/label"
	"github.com/blr/blr/terms"
)

// levelColours are Okabe and Ito's, which colour-blind readers can tell apart, after our own two.
var levelColours = []color.NRGBA{
	blue, amber, {R: 0x00, G: 0x9e, B: 0x73, A: 0xff}, {R: 0xcc, G: 0x79, B: 0xa7, A: 0xff}, {R: 0x56, G: 0xb4, B: 0xe9, A: 0xff}, black,
}

// mostCurves is as many levels as can be drawn without becoming a blur.
const mostCurves = 200

// Effect draws what a term adds to the response along its column of numbers or times, with its 95%
// band. It covers the range of that column in t, or one period of a Season, and ticks mark t's rows.
// Under By there is a curve for each level in t, of which up to six get bands and names, and any
// other number is held at one. For a term of levels alone, use [Levels].
func Effect(fit *terms.Fit, term terms.Term, t terms.Table) (*plot.Plot, error) {
	if _, err := fit.Coefs(term); err != nil {
		return nil, err
	}
	s, err := newSweep(term, t)
	if err != nil {
		return nil, err
	}
	c := canvasAlong(s.along, "effect of "+term.String())
	curves := make([][]blr.Dist, len(s.names))
	for k := range curves {
		if curves[k], err = fit.Effect(term, s.table(k)); err != nil {
			return nil, err
		}
	}
	if len(curves) == 1 {
		c.band(s.grid, func(i int) blr.Dist { return curves[0][i] }, faded(blue, 0.3))
	}
	c.line(plotter.XYs{{X: s.grid[0]}, {X: s.grid[gridSize-1]}}, faded(black, 0.5), 0.5, 3, 3)
	for k, curve := range curves {
		trace := func(p float64) plotter.XYs {
			return points(gridSize, func(i int) (float64, float64) { return s.grid[i], curve[i].Quantile(p) })
		}
		switch {
		case len(curves) > len(levelColours):
			c.line(trace(0.5), faded(blue, 0.7), 0.6)
		case len(curves) == 1:
			c.line(trace(0.5), blue, 1.2)
		default:
			// Opaque bands would hide each other, so these have only their edges.
			c.line(trace((1-level)/2), levelColours[k], 0.5, 2, 2)
			c.line(trace((1+level)/2), levelColours[k], 0.5, 2, 2)
			c.Legend.Add(label.Text(s.names[k]), c.line(trace(0.5), levelColours[k], 1.2))
		}
	}
	if term.Period == 0 {
		c.Add(rug(s.along.Values))
	}
	return c.done()
}

// sweep makes tables in which one of a term's columns runs along a grid.
type sweep struct {
	along   *frame.Column
	grid    []float64
	numbers []string // the others
	factors []string
	levels  [][]string // of each factor, in each curve
	names   []string   // of each curve
}

func newSweep(term terms.Term, t terms.Table) (*sweep, error) {
	s, table := &sweep{names: []string{""}}, frame.New(t)
	for k, name := range slices.Concat(term.Columns, term.ByColumns) {
		c, err := table.Column(name)
		switch {
		case err != nil:
			return nil, err
		case c.Kind.HasLevels() || term.Kind == terms.Group().Kind && k < len(term.Columns):
			s.factors = append(s.factors, name)
		case s.along == nil:
			s.along = c
		case k < len(term.Columns) || c.Kind == frame.Time:
			return nil, fault.New(fault.ErrValue, "%v runs along both %q and %q; draw one column at a time", term, s.along.Name, name)
		default:
			s.numbers = append(s.numbers, name)
		}
	}
	if s.along == nil {
		return nil, fault.New(fault.ErrValue, "%v has no column of numbers to run along; draw it with Levels", term)
	}
	present := slices.DeleteFunc(slices.Clone(s.along.Values), math.IsNaN)
	if term.Period > 0 && len(present) > 0 {
		start := term.Period * math.Floor(floats.Min(present)/term.Period)
		present = []float64{start, start + term.Period}
	}
	if len(present) == 0 || floats.Min(present) == floats.Max(present) {
		return nil, fault.New(fault.ErrValue, "column %q needs two different values, to give a range to draw", s.along.Name)
	}
	s.grid = floats.Span(make([]float64, gridSize), floats.Min(present), floats.Max(present))
	if len(s.factors) == 0 {
		return s, nil
	}
	factor, err := table.Factor(s.factors...)
	if err != nil {
		return nil, err
	}
	if factor.Len() > mostCurves {
		return nil, fault.New(fault.ErrValue, "columns %q have %d levels, and at most %d can be drawn; pass only the rows of some", s.factors, factor.Len(), mostCurves)
	}
	s.levels, s.names = factor.Levels, make([]string, factor.Len())
	for k := range s.names {
		s.names[k] = frame.CellName(s.factors, s.factors, s.levels, k)
	}
	return s, nil
}

func (s *sweep) table(curve int) terms.Table {
	t := terms.Table{}
	for _, name := range s.numbers {
		t[name] = slices.Repeat([]float64{1}, gridSize)
	}
	for k, name := range s.factors {
		t[name] = slices.Repeat([]string{s.levels[k][curve]}, gridSize)
	}
	if t[s.along.Name] = s.grid; s.along.Kind == frame.Time {
		times := make([]time.Time, gridSize)
		for i, seconds := range s.grid {
			times[i] = unixTime(seconds)
		}
		t[s.along.Name] = times
	}
	return t
}

// rug marks values along the foot of a plot, once for each half point of its width.
type rug []float64

const rugHeight vg.Length = 4

func (r rug) Plot(c draw.Canvas, p *plot.Plot) {
	toX, _ := p.Transforms(&c)
	marked := map[int]bool{}
	for _, v := range r {
		if x := toX(v); !math.IsNaN(v) && c.ContainsX(x) && !marked[int(2*x)] {
			marked[int(2*x)] = true
			c.StrokeLine2(draw.LineStyle{Color: faded(black, 0.7), Width: 0.4}, x, c.Min.Y-rugHeight, x, c.Min.Y)
		}
	}
}
