// Package rapidseed seeds the property tests of each package that imports it, so that every run draws the same cases.
// To look for new ones, pass -rapid.seed=0.
package rapidseed

import (
	"flag"

	_ "pgregory.net/rapid" // defines the flag
)

func init() { _ = flag.Set("rapid.seed", "1") } // The value is valid.
