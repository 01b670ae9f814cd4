package tabular

import (
	"errors"
	"fmt"

	"github.com/sluiceml/sluice/internal/usererr"
)

// emptyError is a file with not even a header.
type emptyError struct{ error }

func (e emptyError) Unwrap() error { return e.error }

// NoRows refuses a table that has none.
func NoRows(name string) error {
	return emptyError{usererr.New("%s has no rows", name).Then("give a table with a header and at least one row")}
}

// IsNoRows reports whether NoRows made an error.
func IsNoRows(err error) bool { return errors.As(err, &emptyError{}) }

// RowTooLong refuses a row of more than MaxRowBytes.
func RowTooLong(name string, row int) *usererr.Error {
	return usererr.New("%s, row %d is longer than the limit of %d MiB", name, row, MaxRowBytes>>20).Then("shorten the row, or leave it out")
}

// TooManyColumns refuses a table of more than MaxColumns.
func TooManyColumns(name string) error {
	return usererr.New("%s has more than the limit of %d columns", name, MaxColumns).Then("export only the columns that the job needs")
}

// NotUTF8 refuses text in an encoding that was not named.
func NotUTF8(name string, row int) error {
	return usererr.New("%s, row %d is not UTF-8 text", name, row).
		Then("name the file's encoding, such as --encoding windows-1252, --encoding gbk or --encoding utf-16le")
}

// ErrUnpacksTooFar is the cause with which a decoder gives up past its Allowance.
var ErrUnpacksTooFar = errors.New("it unpacks too far")

// Damaged explains any error of a decoder to the user. kind names the format.
func Damaged(name, kind string, cause error) error {
	switch {
	case usererr.Is(cause):
		return cause
	case errors.Is(cause, ErrUnpacksTooFar):
		const problem = "%s has a part that unpacks to more than the limit of %d MiB, or of %d times the file's size"
		return usererr.New(problem, name, leastAllowance>>20, mostExpansion).
			Then("write it again in smaller row groups or batches, or as CSV")
	}
	return usererr.New("%s is cut short or is not a valid %s file (%v)", name, kind, cause).
		Then("export or copy it again, or name its real format with --format")
}

// RecoverDamaged turns a decoder's panic on a corrupt file into an error. Defer it.
func RecoverDamaged(name, kind string, err *error) {
	switch cause := recover().(type) {
	case nil:
	case error:
		*err = Damaged(name, kind, cause)
	default:
		*err = Damaged(name, kind, fmt.Errorf("%v", cause))
	}
}
