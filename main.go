// Sluice turns a company's text and events into decisions. Run `sluice --help` for its commands.
package main

import (
	"os"

	"github.com/sluiceml/sluice/starter"
)

func main() {
	os.Exit(starter.Main(os.Args[1:], os.Stdout, os.Stderr))
}
