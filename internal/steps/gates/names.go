package gates

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/gates"
	"github.com/sluiceml/sluice/models/text/anonymize"
)

const longestName = 120 // characters

// readNames returns the user's own names by gate id. A blank name overrides nothing.
func readNames(ctx context.Context, spec job.Gates) (map[string]string, error) {
	if spec.Names == "" {
		return nil, nil
	}
	anonymizer, err := anonymize.New(anonymize.Settings{Off: []string{anonymize.Person, anonymize.Address, anonymize.Postcode}}, nil)
	if err != nil {
		return nil, err
	}
	reader, err := datasets.OpenMaybeEmpty(ctx, datasets.Source{Path: spec.Names}, datasets.Named("id", "name"))
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	idColumn, err := reader.Find("id", "")
	if err != nil {
		return nil, err
	}
	nameColumn, err := reader.Find("name", "")
	if err != nil {
		return nil, err
	}
	names := map[string]string{}
	return names, reader.Each(func(batch *datasets.Batch) error {
		ids := batch.Strings(idColumn)
		for i, name := range batch.Strings(nameColumn) {
			id, name := fold(ids[i]), strings.Join(strings.Fields(name), " ")
			switch _, personal := anonymizer.Rewrite(name); {
			case name == "":
			case len(personal) > 0:
				return usererr.New("%s holds personal data (%s)", batch.Where(i, nameColumn), personal[0].Label).
					Then("take it out: names are shown to every rider")
			case utf8.RuneCountInString(name) > longestName:
				return usererr.New("%s is longer than %d characters", batch.Where(i, nameColumn), longestName).Then("shorten it")
			case names[id] != "" && names[id] != name:
				return usererr.New("%s gives a gate a second name", batch.Where(i, nameColumn)).Then("keep one row for each id")
			default:
				names[strings.Clone(id)] = strings.Clone(name)
			}
		}
		return nil
	})
}

// rename applies the user's names, and returns a remark if some are for no gate.
func rename(findings []finding, names map[string]string) []string {
	unused := maps.Clone(names)
	for _, f := range findings {
		for _, service := range f.Services {
			gates.Rename(service.Gates, names)
			for _, gate := range service.Gates {
				delete(unused, gate.ID)
			}
		}
	}
	if len(unused) == 0 {
		return nil
	}
	example := slices.Min(slices.Collect(maps.Keys(unused)))
	return []string{fmt.Sprintf("Ids in the file of names that no gate has: %d, such as %.20q.", len(unused), example)}
}
