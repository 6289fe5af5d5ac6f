package terms

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/blr/blr"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/frame"
	"github.com/blr/blr/internal/spline"
	"github.com/blr/blr/internal/wire"
)

const fitTag = "blrF"

// MarshalBinary implements [encoding.BinaryMarshaler]. The encoding holds the names of all levels
// and, as [blr.Posterior.MarshalBinary] says, may hold the rows.
func (f Fit) MarshalBinary() ([]byte, error) {
	if f.empty() {
		return nil, errNoFit
	}
	posterior, err := f.post.MarshalBinary()
	if err != nil {
		return nil, err
	}
	record := fitRecord{f.fitted, string(posterior)}
	return wire.Encode(fitTag, record.version1)
}

// UnmarshalBinary implements [encoding.BinaryUnmarshaler]. It replaces f, which must not be in use.
func (f *Fit) UnmarshalBinary(data []byte) error {
	record := fitRecord{fitted: fitted{design: new(design), post: new(blr.Posterior)}}
	if err := wire.Decode(fitTag, data, record.version1); err != nil {
		return err
	}
	if err := record.post.UnmarshalBinary([]byte(record.posterior)); err != nil {
		return err
	}
	record.layOut()
	if record.post.Dim() != record.columns+1 || len(record.post.Components()) != len(record.blocks) {
		return fault.New(fault.ErrEncoding, "the terms do not match the posterior; the data are damaged")
	}
	*f = *newFit(record.fitted)
	return nil
}

type fitJSON struct {
	Response string
	Terms    []Term
	State    []byte
}

// MarshalJSON writes the response and the terms to be read, and the State that the fit is restored
// from. The zero value is null.
func (f Fit) MarshalJSON() ([]byte, error) {
	if f.empty() {
		return json.Marshal(nil)
	}
	state, err := f.MarshalBinary()
	if err != nil {
		return nil, err
	}
	return json.Marshal(fitJSON{f.response, f.terms, state})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (f *Fit) UnmarshalJSON(data []byte) error {
	var saved *fitJSON
	if err := json.Unmarshal(data, &saved); err != nil {
		return fault.New(fault.ErrEncoding, "the JSON is not that of a Fit: %v", err)
	}
	if saved == nil {
		return nil
	}
	return f.UnmarshalBinary(saved.State)
}

// fitRecord is a fit with its posterior encoded. Its version1 defines the format, and a change
// needs a new version beside it.
type fitRecord struct {
	fitted
	posterior string
}

func (r *fitRecord) version1(c *wire.Codec) {
	c.Text(&r.response)
	c.Text(&r.weights)
	wire.Int(c, &r.used, fault.MaxElements)
	wire.Int(c, &r.skipped, fault.MaxElements)
	codeList(c, &r.terms, func(t *Term) {
		c.Text(&t.Kind)
		codeList(c, &t.Columns, c.Text)
		c.Float(&t.Period)
		codeList(c, &t.ByColumns, c.Text)
		c.Require(t.check() == nil, "term")
	})
	var groupings []*grouping
	for _, p := range r.parts {
		if p.grouping != nil && !slices.Contains(groupings, p.grouping) {
			groupings = append(groupings, p.grouping)
		}
	}
	codeList(c, &groupings, func(g **grouping) { codeGrouping(c, g) })
	var columns float64
	codeList(c, &r.parts, func(p **part) {
		if c.Reading {
			*p = new(part)
		}
		if codePart(c, *p, groupings); c.Require((*p).term < len(r.terms), "term of a part") {
			columns += float64((*p).repeats()) * float64((*p).width())
		}
	})
	c.Require(columns <= fault.MaxElements, "number of coefficients")
	c.Text(&r.posterior)
}

// codeList codes a count and that many elements. It grows the list as it reads, so a false count
// cannot allocate.
func codeList[T any](c *wire.Codec, list *[]T, element func(*T)) {
	count := len(*list)
	wire.Int(c, &count, fault.MaxElements)
	for i := 0; i < count && c.OK(); i++ {
		if c.Reading {
			*list = append(*list, *new(T))
		}
		element(&(*list)[i])
	}
}

func codeGrouping(c *wire.Codec, g **grouping) {
	var saved grouping
	if !c.Reading {
		saved = **g
	}
	codeList(c, &saved.columns, c.Text)
	codeList(c, &saved.levels, func(levels *[]string) {
		codeList(c, levels, c.Text)
		c.Require(len(*levels) > 0 && len(*levels) == saved.cells(), "number of levels")
	})
	if c.Require(len(saved.columns) > 0 && len(saved.levels) == len(saved.columns), "grouping") && c.Reading {
		*g = newGrouping(saved.columns, saved.levels)
	}
}

func codePart(c *wire.Codec, p *part, groupings []*grouping) {
	wire.Int(c, &p.term, fault.MaxElements)
	wire.Int(c, &p.prior, standardized)
	c.Bool(&p.sparse)
	codeList(c, &p.named, c.Text)
	if codeShape(c, &p.shape); p.shape != nil {
		codeNumber(c, &p.input)
	}
	codeList(c, &p.multipliers, func(m *multiplier) {
		codeNumber(c, &m.number)
		c.Bool(&m.centred)
	})
	place, kept := slices.Index(groupings, p.grouping)+1, p.kept
	wire.Int(c, &place, len(groupings))
	c.Int32s(&kept)
	if !c.Reading || !c.OK() || place == 0 {
		return
	}
	p.grouping = groupings[place-1]
	if len(kept) > 0 && c.Require(int(slices.Max(kept)) < p.grouping.cells(), "cell") {
		p.kept = kept
	}
}

func codeNumber(c *wire.Codec, n *number) {
	c.Text(&n.name)
	wire.Int(c, &n.kind, frame.Time)
	c.Float(&n.mean)
	c.Size(&n.sd, &n.present)
	c.Require(n.kind != frame.Unknown && n.present <= 1, "number")
}

// The kinds of shape.
const (
	savedConstant = iota
	savedGap
	savedWaves
	savedCurve
)

func codeShape(c *wire.Codec, s *shape) {
	var (
		kind, first, last int
		period            float64
		saved             curve
	)
	switch s := (*s).(type) {
	case gap:
		kind = savedGap
	case *waves:
		kind, period, first, last = savedWaves, s.period, s.first, s.last
	case *curve:
		kind, saved = savedCurve, *s
	}
	var read shape
	switch wire.Int(c, &kind, savedCurve); kind {
	case savedGap:
		read = gap{}
	case savedWaves:
		c.Float(&period)
		wire.Int(c, &first, harmonics)
		wire.Int(c, &last, harmonics)
		if c.Require(period > 0 && 0 < first && first <= last, "season") {
			read = newWaves(period, first, last)
		}
	case savedCurve:
		codeCurve(c, &saved)
		read = &saved
	}
	if c.Reading && c.OK() {
		*s = read
	}
}

func codeCurve(c *wire.Codec, saved *curve) {
	wire.Int(c, &saved.kind, ranks)
	degree := saved.kind.degree()
	var breaks []float64
	if !c.Reading {
		breaks = saved.knots[degree : len(saved.knots)-degree]
	}
	last := math.Inf(-1)
	codeList(c, &breaks, func(v *float64) {
		c.Float(v)
		c.Require(*v > last, "order of the knots")
		last = *v
	})
	codeList(c, &saved.weights, func(v *float64) { c.Float(v) })
	c.Size(&saved.growth[0], &saved.growth[1])
	if c.Require(len(breaks) > 1, "number of knots") {
		saved.knots = spline.Clamped(breaks, degree)
		c.Require(saved.width() > 0 && len(saved.weights)%saved.splines() == 0, "size of a curve")
	}
}
