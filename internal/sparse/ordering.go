package sparse

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/fault"
)

const (
	// A scalar multiply-add costs as much as this many in the dense kernels.
	denseAdvantage = 64
	// Finding and summing one product of a row costs as much as this many dense ones in a tuned fit.
	pairCost = 1000
	// A column is eliminated in a round if its degree is at most this multiple of the median, plus
	// degreeAllowance. Columns far above that are hubs, which are cheapest left to the end.
	degreeMultiple, degreeAllowance = 4, 8
)

// Analyse orders the given columns of x, from the pattern alone. The empty ones come first.
//
// It is a multiple minimum-degree method. Each round eliminates a set of columns of low degree that
// share no row, such as the levels of the largest factor, and joins their neighbours. It stops when
// the dense kernels would be faster, or the graph would have more than that many edges.
func Analyse(x *Matrix, empty, columns []int32, mostEdges int) *Pattern {
	g, side := newGraph(x, columns, mostEdges), len(empty)+len(columns)
	order, head := append(make([]int32, 0, side), empty...), Matrix{Cols: side, Start: make([]int, len(empty)+1, side+1)}
	for pivots := g.choose(); pivots != nil; pivots = g.choose() {
		for _, v := range pivots {
			order = append(order, g.columns[v])
			for _, u := range g.Columns(int(v)) {
				head.Index = append(head.Index, g.columns[u])
			}
			head.Start = append(head.Start, len(head.Index))
		}
		before := g.Len()
		if g = g.eliminate(pivots, mostEdges-len(head.Index)); g.hopeless(before, len(pivots), mostEdges) {
			break
		}
	}
	order = append(order, g.columns...)
	position := make([]int32, x.Cols)
	for at, j := range order {
		position[j] = int32(at)
	}
	for k, j := range head.Index {
		head.Index[k] = position[j]
	}
	for i := range head.Rows() {
		slices.Sort(head.Columns(i))
	}
	return NewPattern(x.Cols, order, head)
}

// graph joins the columns that are left wherever their element of the matrix is not zero.
type graph struct {
	Matrix          // each node's neighbours, in no order; without rows once it is given up
	columns []int32 // of each node
}

// newGraph joins the columns that share a row.
func newGraph(x *Matrix, columns []int32, mostEdges int) *graph {
	node := slices.Repeat([]int32{-1}, x.Cols)
	for v, j := range columns {
		node[j] = int32(v)
	}
	if leastEdges(x, node) > mostEdges {
		return &graph{columns: columns}
	}
	side, pairs := float64(len(columns)), 0.0
	cliques := Matrix{Cols: len(columns), Start: []int{0}}
	for i := range x.Rows() {
		from := len(cliques.Index)
		for _, j := range x.Columns(i) {
			if node[j] >= 0 {
				cliques.Index = append(cliques.Index, node[j])
			}
		}
		k := len(cliques.Index) - from
		if pairs += float64(k) * float64(k-1) / 2; pairs*pairCost > side*side*side {
			return &graph{columns: columns} // a dense factor costs less than reading the rows
		}
		if k < 2 {
			cliques.Index = cliques.Index[:from]
		} else {
			cliques.Start = append(cliques.Start, len(cliques.Index))
		}
	}
	memberships, _ := cliques.transposedPattern()
	return join(columns, mostEdges, func(v int, add func([]int32)) {
		for _, i := range memberships.Columns(v) {
			add(cliques.Columns(int(i)))
		}
	}, nil)
}

// leastEdges counts, for each node, only its neighbours in the first row that it has. For hashed words
// that is already too many.
func leastEdges(x *Matrix, node []int32) (edges int) {
	seen := make([]bool, x.Cols)
	for i := 0; i < x.Rows() && edges <= math.MaxInt32/2; i++ {
		all, fresh := 0, 0
		for _, j := range x.Columns(i) {
			if node[j] >= 0 {
				if all++; !seen[j] {
					seen[j], fresh = true, fresh+1
				}
			}
		}
		edges += int(min(math.MaxInt32/2, int64(fresh)*int64(all-1)))
	}
	return edges
}

// join returns the graph in which each node is joined to all that lists gives for it. If names is
// not nil it renumbers those, and drops the ones that it makes negative.
func join(columns []int32, mostEdges int, lists func(v int, add func([]int32)), names []int32) *graph {
	g := &graph{Matrix{Start: make([]int, 1, len(columns)+1)}, columns}
	seenBy, mark := make([]int32, len(columns)), int32(0)
	add := func(list []int32) {
		for _, u := range list {
			if names != nil {
				u = names[u]
			}
			if u >= 0 && seenBy[u] != mark {
				seenBy[u], g.Index = mark, append(g.Index, u)
			}
		}
	}
	for v := range columns {
		mark++
		seenBy[v] = mark
		if lists(v, add); len(g.Index) > mostEdges {
			return &graph{columns: columns}
		}
		g.Start = append(g.Start, len(g.Index))
	}
	return g
}

func (g *graph) degree(v int) int { return g.Start[v+1] - g.Start[v] }

// hopeless reports whether the graph is filling in so fast that it will have too many edges long before
// it is small enough to be left dense. Waiting to see that happen would take gigabytes.
func (g *graph) hopeless(edgesBefore, eliminated, mostEdges int) bool {
	const wellJoined = 64 // a mean degree that planar and nested designs reach only as their fill shrinks
	rounds := float64(g.Rows()-fault.MaxSide) / float64(eliminated)
	edges := float64(g.Len())
	return rounds > 0 && edges > wellJoined*float64(g.Rows()) && edges*math.Pow(edges/float64(edgesBefore), rounds/2) > float64(mostEdges)
}

// choose returns the nodes to eliminate next, or nil if the rest are better left dense.
func (g *graph) choose() (pivots []int32) {
	n := g.Rows()
	if n == 0 {
		return nil
	}
	degrees := make([]int32, n)
	for v := range n {
		degrees[g.degree(v)]++
	}
	median := 0
	for below := int(degrees[0]); 2*below < n; below += int(degrees[median]) {
		median++
	}
	limit := min(degreeMultiple*median+degreeAllowance, int(float64(n)/math.Sqrt(denseAdvantage)))

	// Greedy colouring in the order of the columns keeps the levels of a factor in one colour.
	colours, sizes, takenBy := make([]int32, n), make([]int, limit+2), make([]int, limit+2)
	for v := range n {
		if g.degree(v) > limit {
			continue
		}
		for _, u := range g.Columns(v) {
			takenBy[colours[u]] = v + 1
		}
		for colours[v] = 1; takenBy[colours[v]] == v+1; {
			colours[v]++
		}
		sizes[colours[v]]++
	}
	count := slices.Max(sizes)
	if saved := float64(count) * float64(n) * float64(n) / denseAdvantage; count == 0 || saved < float64(g.Len()) {
		return nil
	}
	pivots, best := make([]int32, 0, count), int32(slices.Index(sizes, count))
	for v, colour := range colours {
		if colour == best {
			pivots = append(pivots, int32(v))
		}
	}
	return pivots
}

// eliminate returns the graph without the pivots, in which the neighbours of each are joined.
func (g *graph) eliminate(pivots []int32, mostEdges int) *graph {
	names := make([]int32, g.Rows())
	for _, v := range pivots {
		names[v] = -1
	}
	var kept, columns []int32
	for v, name := range names {
		if name == 0 {
			names[v], kept, columns = int32(len(kept)), append(kept, int32(v)), append(columns, g.columns[v])
		}
	}
	return join(columns, mostEdges, func(v int, add func([]int32)) {
		neighbours := g.Columns(int(kept[v]))
		add(neighbours)
		for _, u := range neighbours {
			if names[u] < 0 {
				add(g.Columns(int(u)))
			}
		}
	}, names)
}
