package label

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/crowd"
)

// maxAnswers bounds a table of answers, which is held in memory.
const maxAnswers = 10_000_000

// answerTable is an open table of answers. With no worker column it is a table of gold.
type answerTable struct {
	*datasets.Reader
	source  datasets.Source
	columns []datasets.Column // task, label and perhaps worker
}

func openAnswers(ctx context.Context, source datasets.Source, names job.AnswerColumns) (*answerTable, error) {
	reader, err := datasets.Open(ctx, source, datasets.Named(names.Task, names.Label, names.Worker))
	if err != nil {
		return nil, err
	}
	table := &answerTable{Reader: reader, source: source}
	wanted := [][2]string{{names.Task, "--task"}, {names.Label, "--label"}}
	if names.Worker != "" {
		wanted = append(wanted, [2]string{names.Worker, "--worker"})
	}
	for _, want := range wanted {
		column, err := reader.Find(want[0], want[1])
		if err != nil {
			_ = reader.Close() // The missing column is the news.
			return nil, err
		}
		table.columns = append(table.columns, column)
	}
	return table, nil
}

// readAnswers visits each answer with its row's number, and returns notes on the rows that it passed over.
func readAnswers(ctx context.Context, source datasets.Source, names job.AnswerColumns, visit func(crowd.Answer, int)) ([]string, error) {
	table, err := openAnswers(ctx, source, names)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	var rows, read int
	var blank datasets.RowNotes
	err = table.Each(func(batch *datasets.Batch) error {
		if rows += batch.Len(); rows > maxAnswers {
			return usererr.New("%s has more than %d answers", source, maxAnswers).Then("split it by task")
		}
		var cells [3][]string
		for c, column := range table.columns {
			cells[c] = batch.Strings(column)
		}
		for i := range batch.Len() {
			var values [3]string
			whole := true
			for c := range table.columns {
				values[c] = strings.TrimSpace(cells[c][i])
				whole = whole && values[c] != ""
			}
			if whole {
				visit(crowd.Answer{Task: values[0], Label: values[1], Worker: values[2]}, batch.Row(i))
				read++
			} else {
				blank.Add(source.String(), "left out for a blank task, worker or label", batch.Row(i))
			}
		}
		return nil
	})
	if err == nil && read == 0 {
		err = usererr.New("%s has no answer: every row has a blank task, worker or label", source)
	}
	return append(table.Notes(), blank.Lines()...), err
}

// spellings gives labels that differ only in case, or as 2 and 2.0 do, their most frequent spelling.
type spellings struct {
	counts map[string]int
	best   map[string]string // by classifier.Fold
}

// unifyLabels respells the labels of answers, and returns a note if any changed.
func unifyLabels(answers []crowd.Answer) (spellings, []string) {
	s := spellings{map[string]int{}, map[string]string{classifier.Fold(crowd.NoneOfTheAbove): crowd.NoneOfTheAbove}}
	for _, a := range answers {
		s.counts[a.Label]++
	}
	for label, n := range s.counts {
		best := s.best[classifier.Fold(label)]
		if best != crowd.NoneOfTheAbove && (n > s.counts[best] || n == s.counts[best] && label < best) {
			s.best[classifier.Fold(label)] = label
		}
	}
	changed := 0
	for i, a := range answers {
		if answers[i].Label = s.of(a.Label); answers[i].Label != a.Label {
			changed++
		}
	}
	if changed == 0 {
		return s, nil
	}
	return s, []string{fmt.Sprintf("labels that differ only in case, or as 2 and 2.0 do, are one label; answers respelled: %d", changed)}
}

func (s spellings) of(label string) string {
	if best, known := s.best[classifier.Fold(label)]; known {
		return best
	}
	return label
}
