package tune

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/fit"
)

// Steps are in t, the logarithm of a variance.
const (
	mostSteps, mostHalvings = 200, 30
	longestStep             = 4
	// Convergence is superlinear, so that after a step as short as lastStep the next would be of
	// about its square. A search that only finds a start for another ends at roughStep.
	lastStep, roughStep = 1e-3, 0.3
	// Where the objective is flat in some direction, the search ends once it expects to gain this little.
	lastGain = 1e-9
	// An eigenvalue of the scaled Hessian counts as at least this share of the largest.
	leastCurvature = 1e-10
	// A step this short tells how wrong an inexact Hessian is, and not how it changes.
	secantStep = 0.5

	// A block is faint below this effective size. The evidence is then quadratic in its variance, and
	// barely depends on the others. It rests at restingEDF if it would go lower, and ends as zero.
	faintEDF, restingEDF = 1e-2, 1e-6
	// The noise is zero once a block's signal, summed over the rows, is this multiple of it, or once
	// the blocks leave it less than this share of one row.
	mostSignal, leastResidualDF = 1e19, 1e-4
	// Two refusals to resolve a step in float64 show that the maximum needs more digits.
	mostUnresolved = 2
)

// newton tunes several blocks. The evidence alone has poor local maxima near the boundary, so its
// search starts from the balanced one's answer.
func (s *Search) newton(blocks []int, start fit.Ridges) outcome {
	p := s.System.Untuned()
	o := &objective{*s, blocks, start.Extra, p.Arith.Borrow()}
	defer o.memory.Release()
	x := o.at(o.start(start), func(*point) bool { return true })
	if x == nil {
		return outcome{ending: unresolved}
	}
	if !s.Balanced {
		x, _, _ = o.climb(x, true, roughStep)
	}
	x, t, ending := o.climb(x, s.Balanced, lastStep)
	if ending == found && start.Ridge.Hi == 0 {
		if other := o.higherSlope(x); other != nil {
			if y, u, otherEnding := o.climb(other, s.Balanced, lastStep); otherEnding == found {
				x, t = y, u
			}
		}
	}
	out := outcome{ending: ending, rss: x.rss}
	if x.shrinkage < unshrunk {
		out.rank = floats.Sum(x.edf)
	}
	capped := false
	for i := range t {
		if capped = capped || t[i] >= o.ceiling(i); !s.Balanced && x.resting(i) {
			t[i] = math.Inf(-1)
		}
	}
	switch {
	case ending != found:
	case p.Noise.Reference() && (x.vanishes || capped && x.rss <= zeroShare*s.Response.Total.Hi):
		out.ending = zeroNoise
	case capped:
		out.ending = unresolved
	}
	out.Ridges = o.ridges(t)
	return out
}

// start returns the given ridges if they are set, and otherwise even ones.
func (o *objective) start(given fit.Ridges) []float64 {
	if given.Ridge.Hi > 0 {
		return logVariances(given, o.blocks)
	}
	p := o.System.Untuned()
	best := logVariances(o.neutral(), o.blocks)
	if !p.Noise.Reference() {
		// Far below the signal that the response calls for, the objective is too steep to climb.
		excess := math.Log(max(1, o.Response.Total.Hi/p.Totals.Count/p.Noise.Var))
		for i := range best {
			best[i] = min(best[i]+excess, o.ceiling(i))
		}
	}
	if len(o.blocks) == 1 {
		return o.sample(best[0])
	}
	return best
}

// sample returns the best of the variances from t up, for a lone block. It may have columns of very
// different sizes, and a maximum for each, so this goes on until it falls with none of them shrunk.
func (o *objective) sample(t float64) []float64 {
	const step, loose = 20, 100
	best, last := []float64{t}, math.Log(loose/smallestColumn(o.System.Untuned()))
	highest, before := math.Inf(-1), math.Inf(-1)
	for ; t < o.ceiling(0); t += math.Log(step) {
		x := o.at([]float64{t}, func(*point) bool { return false })
		if x == nil && t <= last {
			return []float64{t} // which the search cannot resolve either
		} else if x == nil {
			break
		}
		value := o.value(x, true)
		if value > highest {
			best, highest = x.t, value
		}
		if t+math.Log(step) > last && value < before {
			break
		}
		before = value
	}
	return best
}

// higherSlope returns a point that is higher than the maximum x, or nil. A block has a second maximum
// if some of its directions are far smaller than the rest, as with slopes on the calendar year. The
// fewer its columns, the likelier that is to be the higher, so only small problems are searched.
func (o *objective) higherSlope(x *point) (best *point) {
	const mostFeatures, jump, jumps, unfitted = 64, 100, 3, 0.5
	p := o.System.Untuned()
	highest := o.value(x, o.Balanced) + x.rounding + lastStep
	for i, k := range o.blocks {
		if span := p.L.Spans[k]; p.Features() > mostFeatures || x.edf[i] < unfitted || x.edf[i] > float64(span.To-span.From)-unfitted {
			continue
		}
		for n := 1; n <= jumps; n++ {
			t := slices.Clone(x.t)
			t[i] = min(t[i]+float64(n)*math.Log(jump), o.ceiling(i))
			if y := o.at(t, func(y *point) bool { return o.value(y, o.Balanced) > highest }); y != nil && y.gradient != nil {
				best, highest = y, o.value(y, o.Balanced)
			}
		}
	}
	return best
}

func (o *objective) ceiling(i int) float64 {
	return math.Log(mostSignal / o.System.Untuned().Signal[o.blocks[i]])
}

// interpolates reports whether the blocks have taken every row, and left none for noise without a prior.
func (o *objective) interpolates(x *point) bool {
	return o.System.Untuned().Noise.Reference() && o.df-floats.Sum(x.edf) < leastResidualDF
}

// resting reports whether block i has all but no variance, and would have none.
func (x *point) resting(i int) bool {
	return x.edf[i] <= 2*restingEDF && x.gradient[i] <= restingEDF*restingEDF
}

// climb returns the last point that it evaluated, and the maximum, which is one short step on.
func (o *objective) climb(x *point, balanced bool, tolerance float64) (*point, []float64, ending) {
	var last *point
	failures := 0
	for range mostSteps {
		step, gain := o.step(x, last, balanced)
		if !balanced && o.interpolates(x) {
			return x, x.t, zeroNoise
		}
		// A gain that is lost in the rounding cannot be told from none.
		if length := floats.Norm(step, math.Inf(1)); length <= tolerance || gain <= max(lastGain, x.rounding) {
			if length > roughStep {
				clear(step)
			}
			return x, floats.AddTo(step, step, x.t), found
		}
		before := o.value(x, balanced)
		gains := func(next *point) bool { return o.value(next, balanced) >= before-next.rounding-x.rounding }
		var next *point
		for halvings := 0; next == nil || next.gradient == nil; halvings++ {
			if halvings == mostHalvings {
				return x, x.t, unconverged
			}
			if next = o.at(floats.AddTo(make([]float64, len(step)), x.t, step), gains); next == nil {
				if failures++; failures > mostUnresolved {
					return x, x.t, unresolved
				}
			}
			floats.Scale(0.5, step)
		}
		last, x = x, next
	}
	return x, x.t, unconverged
}

// step returns Newton's step, and what it would gain at the present slope.
func (o *objective) step(x, last *point, balanced bool) (step []float64, gain float64) {
	gradient, curvature := o.derivatives(x, balanced)
	if last != nil && !x.exact {
		o.correct(curvature, gradient, x, last, balanced)
	}
	step = make([]float64, len(x.t))
	var free []int
	for i, g := range gradient.RawVector().Data {
		switch information := x.information.At(i, i); {
		case x.t[i] >= o.ceiling(i) && g > 0:
		case balanced || x.edf[i] >= faintEDF || !x.resting(i) && math.Abs(g) < information/2: // or near its maximum
			free = append(free, i)
		case x.resting(i):
		case g > 0 && information <= 0:
			step[i] = longestStep
		case information > -g:
			step[i] = min(longestStep, math.Log1p(g/information)) // Newton's step in the variance itself
		default:
			step[i] = math.Log(restingEDF / x.edf[i])
		}
	}
	if len(free) > 0 {
		for k, s := range ascent(curvature, gradient, free) {
			step[free[k]] = min(s, o.ceiling(free[k])+lastStep-x.t[free[k]])
		}
	}
	return step, mat.Dot(gradient, mat.NewVecDense(len(step), step))
}

// ascent solves for the step in the free variables. Where the curvature is not definite it takes
// each eigenvalue's size, and it shortens the step in any direction where that is too long.
func ascent(curvature *mat.SymDense, gradient *mat.VecDense, free []int) []float64 {
	n := len(free)
	scales, scaled := make([]float64, n), mat.NewSymDense(n, nil)
	for k, i := range free {
		scales[k] = 1 / math.Sqrt(math.Abs(curvature.At(i, i))+math.Abs(gradient.AtVec(i))+lastGain)
		for l, j := range free[:k+1] {
			scaled.SetSym(k, l, curvature.At(i, j)*scales[k]*scales[l])
		}
	}
	var eigen mat.EigenSym
	step := make([]float64, n)
	if !eigen.Factorize(scaled, true) {
		return slices.Repeat([]float64{math.NaN()}, n)
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	least := leastCurvature * max(1, floats.Norm(eigen.RawValues(), math.Inf(1)))
	for m, value := range eigen.RawValues() {
		direction, slope := floats.MulTo(make([]float64, n), mat.Col(nil, m, &vectors), scales), 0.0
		for k, i := range free {
			slope += direction[k] * gradient.AtVec(i)
		}
		length := min(math.Abs(slope)/max(math.Abs(value), least), longestStep/floats.Norm(direction, math.Inf(1)))
		floats.AddScaled(step, math.Copysign(length, slope), direction)
	}
	floats.Scale(min(1, longestStep/floats.Norm(step, math.Inf(1))), step)
	return step
}

// correct makes an inexact curvature agree with the change in the gradient over the last step, by
// the symmetric update that changes it least.
func (o *objective) correct(curvature *mat.SymDense, gradient *mat.VecDense, x, last *point, balanced bool) {
	s := mat.NewVecDense(len(x.t), floats.SubTo(make([]float64, len(x.t)), x.t, last.t))
	if s.Norm(math.Inf(1)) > secantStep {
		return
	}
	miss, before := o.derivatives(last, balanced)
	var predicted mat.VecDense
	before.AddSym(before, curvature)
	predicted.MulVec(before, s)
	miss.SubVec(miss, gradient)
	miss.AddScaledVec(miss, -0.5, &predicted)
	weighted := mat.VecDenseCopyOf(s)
	for i := range x.t {
		weighted.SetVec(i, s.AtVec(i)*math.Abs(curvature.At(i, i)))
	}
	if size := mat.Dot(weighted, s); size > 0 {
		curvature.RankTwo(curvature, 1/size, miss, weighted)
		curvature.SymRankOne(curvature, -mat.Dot(miss, s)/size/size, weighted)
	}
}
