// Package terms fits models of named columns: additive models, mixed models and forecasts.
//
// With no choices made, a [Model] picks its own terms:
//
//	fit, err := terms.Model{Response: "price"}.Fit(table)
//	...
//	fmt.Println(fit)
//	predictions, err := fit.Predict(others)
//
// A model is an intercept, a sum of terms, and Gaussian noise of unknown variance. Each term
// becomes some columns of a design matrix and a block of the prior, and package blr does the rest.
// The matrix is never held whole. Predictions do not depend on the order of the rows or columns,
// or on the units of a number.
//
// Errors wrap those of package blr, and name the column and the row.
package terms
