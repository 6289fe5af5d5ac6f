// Package blr is exact Bayesian linear regression.
//
// A [Model] holds a Gaussian prior on the coefficients and a noise variance, known or not.
// [Model.Fit] returns a [Posterior], which gives coefficients, predictions with intervals, draws
// and the evidence. [Default] is a model that needs no choices:
//
//	post, err := blr.Default().Fit(x, y, nil)
//	...
//	p, err := post.Predict(row)
//	...
//	lo, hi := p.Observed.Interval(0.95)
//
// [Model.LeaveOneOut] and [Posterior.Directions] show whether to believe a fit. A [Stream] learns
// one row at a time, and a [Summary] gathers more rows than fit in memory. [Blocks] gives mixed
// models, [Sparse] takes rows that are mostly zeros, and [Serial] is for time series. Package terms
// builds all three from a table of named columns.
//
// # Two forms
//
// With H the N×p matrix of rows, the prior N(μ, Σ) and noise σ², the posterior N(m, C) is both
//
//	C⁻¹ = Σ⁻¹ + HᵀH/σ²        m = C(Σ⁻¹μ + Hᵀy/σ²)
//
// and, with M = σ²I + HΣHᵀ,
//
//	C = Σ − ΣHᵀM⁻¹HΣ          m = μ + ΣHᵀM⁻¹(y − Hμ)
//
// The first factors a p×p matrix, and the second an N×N one. Fit takes the smaller.
//
// # Accuracy
//
// Means, variances, covariances, predictions and the evidence have eight correct digits, or else
// the error is [ErrIllConditioned]. A fit that float64 cannot be trusted with is redone in
// double-double arithmetic, unasked. Nothing is ever added to a diagonal to make it work.
//
// # Conventions
//
// Each row of x is an observation, and x may be any gonum matrix. Weights are precisions: row i
// has the noise variance σ²/wᵢ. Nil weights are all ones, and a weight of zero drops its row.
// Rows, columns and coefficients are counted from zero, and the intercept is the last coefficient.
//
// A nil or empty dst is allocated. Bad data or a bad model is an error, which leaves the receiver
// unchanged. Only a programmer's slip panics: an index or a probability out of range, or a dst of
// the wrong size.
package blr
