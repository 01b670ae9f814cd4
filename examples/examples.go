// Package examples holds a commented job file for every kind of job. They run on the demo's generated data.
package examples

import "embed"

// Files are the job files and the rules file, which the demo copies beside its data.
//
//go:embed *.yaml
var Files embed.FS
