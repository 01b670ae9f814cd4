package job

import (
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
)

// The checks that several kinds share, so that each fault is told in the same words.

func checkData(path string) error {
	if path == "" {
		return usererr.New("no data is named").Then("set the key \"data\" to a file, clickhouse:TABLE or clickhouse:SELECT ...")
	}
	return nil
}

func checkOut(out string) error {
	if out == "" {
		return usererr.New("no output is named").Then("name a file with --out, or - for standard output")
	}
	return nil
}

func checkText(columns []string) error {
	if len(columns) == 0 {
		return usererr.New("no text column is named").Then("name each column that holds text with --text")
	}
	return nil
}

func checkModelName(name string) error {
	if name == "" {
		return usererr.New("the model has no name").Then("give it one with --name")
	}
	return store.CheckName(name)
}
