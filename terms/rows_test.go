package terms

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dataset"
)

var _ data.Effect = (*rows)(nil)

func TestAtAgreesWithTheDenseAndSparseParts(t *testing.T) {
	s, err := Model{Response: "invest"}.read(dataset.Columns("grunfeld"))
	if err != nil {
		t.Fatal(err)
	}
	fit, x, err := s.fitTerms([]Term{Fixed("firm"), Trend("year"), Smooth("value").By("firm"), Season("year", 7).By("capital")})
	if err != nil {
		t.Fatal(err)
	}
	got, err := fit.post.PredictMeans(nil, x)
	if err != nil {
		t.Fatal(err)
	}
	coefs, want := fit.post.Mean(nil), new(mat.VecDense)
	want.MulVec(mat.DenseCopyOf(x.T()).T(), mat.NewVecDense(x.columns, coefs[:x.columns]))
	for i := range got {
		got[i] -= coefs[x.columns]
	}
	if !mat.EqualApprox(mat.NewVecDense(len(got), got), want, 1e-9) {
		t.Error("At and Fill give different matrices")
	}
}
