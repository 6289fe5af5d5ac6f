package sparse

import "slices"

// Pattern is the order in which the sparse columns of X are eliminated from XᵀX, and where the
// factor then has non-zeros. The first positions are the head, whose rows of the factor are sparse.
// The rest are the tail, which fills in, and is held dense.
type Pattern struct {
	Order    []int32 // the column at each position
	Position []int32 // of each column; −1 for one that is not sparse
	Head     Matrix  // right of the diagonal, by position, without values

	above  Matrix  // the transpose of Head
	source []int32 // where in Head each of its elements is
}

// NewPattern completes a pattern for a matrix of that many columns.
func NewPattern(columns int, order []int32, head Matrix) *Pattern {
	p := &Pattern{Order: order, Position: slices.Repeat([]int32{-1}, columns), Head: head}
	for at, j := range order {
		p.Position[j] = int32(at)
	}
	p.above, p.source = head.transposedPattern()
	return p
}

// Side returns the number of sparse columns.
func (p *Pattern) Side() int { return len(p.Order) }

// Tail returns the side of the part that fills in.
func (p *Pattern) Tail() int { return p.Side() - p.Head.Rows() }

// Valid reports whether the head is upper triangular and holds its own fill, as a decoded one may not.
func (p *Pattern) Valid() bool {
	for i := range p.Head.Rows() {
		row := p.Head.Columns(i)
		if len(row) == 0 || int(row[0]) >= p.Head.Rows() {
			continue
		}
		if int(row[0]) <= i || !locate(make([]int32, len(row)-1), p.Head.Columns(int(row[0])), row[1:]) {
			return false
		}
	}
	return true
}

// locate finds where in the list each of the wanted is, and reports whether all are there. Both
// are sorted.
func locate(at, list, wanted []int32) bool {
	from := 0
	for k, j := range wanted {
		if from >= len(list) || list[from] != j {
			skip, found := slices.BinarySearch(list[min(from, len(list)):], j)
			if from += skip; !found {
				return false
			}
		}
		at[k] = int32(from)
		from++
	}
	return true
}
