// Package usererr marks the errors that a user can mend: wrong usage or input.
// They end a command with exit status 2, and a workflow never retries them.
package usererr

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// Error says what is wrong and where, and what to do about it. It never quotes a row's free text.
type Error struct {
	Problem string `json:"problem"`
	Next    string `json:"next,omitempty"`
}

// New returns an Error whose problem is formatted as by fmt.Sprintf.
func New(format string, args ...any) *Error {
	return &Error{Problem: fmt.Sprintf(format, args...)}
}

// Then sets the step that the user should take next.
func (e *Error) Then(format string, args ...any) *Error {
	e.Next = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string {
	if e.Next == "" {
		return e.Problem
	}
	return e.Problem + "\nNext: " + e.Next
}

// Is reports whether err is, or wraps, an Error.
func Is(err error) bool {
	var target *Error
	return errors.As(err, &target)
}

// Whole returns any error as an Error, for where its two parts travel apart. The problem keeps all that the
// error's wrappers have added, such as a file or a row.
func Whole(err error) *Error {
	whole := &Error{Problem: err.Error()}
	if inner, wrapped := errors.AsType[*Error](err); wrapped {
		whole.Problem, whole.Next = strings.Replace(whole.Problem, inner.Error(), inner.Problem, 1), inner.Next
	}
	return whole
}

// First returns the first error that is not nil: a user is told of one problem at a time.
func First(errs ...error) error { return cmp.Or(errs...) }
