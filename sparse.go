package blr

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/sparse"
)

// Sparse is a matrix that holds only its non-zeros, and is built a row at a time. It is a
// [mat.Matrix] and a [mat.RowNonZeroDoer].
//
// Every call that takes a matrix reads a RowNonZeroDoer by its non-zeros, whoever wrote it. The
// answers are those of the dense matrix, at the cost of the non-zeros and of the factor's fill.
type Sparse struct {
	columns int
	rows    sparse.Builder
}

// NewSparse returns a matrix of that many columns, and no rows yet.
func NewSparse(columns int) *Sparse { return &Sparse{columns: columns} }

// AppendRow adds a row that has these values in these columns. They may come in any order, and a
// repeated column adds up. The slices are not kept. A call that returns an error changes nothing.
func (s *Sparse) AppendRow(columns []int, values []float64) error {
	if len(columns) != len(values) {
		return fault.New(ErrShape, "the row has %d columns, but %d values", len(columns), len(values))
	}
	if size := max(s.columns, s.rows.Len()+len(values)); size > fault.MaxElements {
		return fault.Array(1, size, "the Sparse", "use fewer columns, or fit it in parts with a Summary")
	}
	for k, j := range columns {
		if j < 0 || j >= s.columns {
			return fault.New(ErrShape, "columns[%d] is %d, but the matrix has %d columns", k, j, s.columns)
		}
	}
	if err := fault.AllFinite("values", values); err != nil {
		return err
	}
	for k, j := range columns {
		s.rows.Add(int32(j), dd.Of(values[k]))
	}
	if fault.AllFinite("", s.rows.EndRow(linalg.Float64)) != nil {
		s.rows.DropRow()
		return fault.New(ErrValue, "the values of a repeated column add up to more than float64 can hold")
	}
	return nil
}

// Dims returns the numbers of rows and columns.
func (s *Sparse) Dims() (rows, columns int) {
	m := s.rows.Matrix(s.columns)
	return m.Rows(), s.columns
}

// At returns the element at row i and column j.
func (s *Sparse) At(i, j int) float64 {
	index, values := s.row(i)
	if j < 0 || j >= s.columns {
		panic(mat.ErrColAccess)
	}
	if k, found := slices.BinarySearch(index, int32(j)); found {
		return values.Hi[k]
	}
	return 0
}

// T returns the transpose, without a copy.
func (s *Sparse) T() mat.Matrix { return mat.Transpose{Matrix: s} }

// DoRowNonZero calls fn for each non-zero of row i, in order of column.
func (s *Sparse) DoRowNonZero(i int, fn func(i, j int, v float64)) {
	index, values := s.row(i)
	for k, j := range index {
		fn(i, int(j), values.Hi[k])
	}
}

func (s *Sparse) row(i int) ([]int32, linalg.Vector) {
	m := s.rows.Matrix(s.columns)
	if i < 0 || i >= m.Rows() {
		panic(mat.ErrRowAccess)
	}
	return m.Row(i)
}

// newTable reads our own Sparse without a copy.
func newTable(name string, x mat.Matrix) (data.Table, error) {
	if s, ok := x.(*Sparse); ok && s != nil && s.columns > 0 && s.columns <= fault.MaxElements {
		if m := s.rows.Matrix(s.columns); m.Rows() > 0 {
			return data.SparseTable(&m), nil
		}
	}
	return data.NewTable(name, x)
}
