package job

import (
	"os"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
)

// Sources returns the tables, files and exported models that are read.
func (p Paths) Sources() (sources []datasets.Source) {
	for _, table := range p.Tables {
		if table.Path != "" {
			sources = append(sources, *table)
		}
	}
	for _, file := range p.Files {
		if *file != "" {
			sources = append(sources, datasets.Source{Path: *file})
		}
	}
	for _, model := range p.Models {
		if IsModelFile(*model) {
			sources = append(sources, datasets.Source{Path: *model})
		}
	}
	return sources
}

// CheckOutputs refuses an output that is, under any name, one of the files that are read.
func (p Paths) CheckOutputs() error {
	for _, output := range p.Outputs {
		written, err := os.Stat(*output)
		if !IsFile(*output) || err != nil || !written.Mode().IsRegular() {
			continue
		}
		for _, source := range p.Sources() {
			if read, err := os.Stat(source.Path); err == nil && os.SameFile(written, read) {
				return usererr.New("writing %s would change the input, %s", *output, source).Then("give the output another path")
			}
		}
	}
	return nil
}
