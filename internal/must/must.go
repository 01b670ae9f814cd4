// Package must ends a test whose preparation has failed. Only tests import it.
package must

// Test is a test, a benchmark or a property's trial.
type Test interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Succeed ends the test if there is an error.
func Succeed(t Test, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Get returns a call's value, and panics on its error: Go lets no other argument stand beside a call's two results.
func Get[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
