package columns

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/metrics"
)

func TestAWholeNumberIsOneLabelHoweverItIsWritten(t *testing.T) {
	path, labels := filepath.Join(t.TempDir(), "t.csv"), classifier.Labels{Columns: []string{"team", "topic"}}
	must.Succeed(t, os.WriteFile(path, []byte("team,topic\n1,2\n1.0,2.00\n\"1,0\",2\n1,2.10\n01.0,2\n\\N,\\N\n"), 0o600))
	table := must.Get(datasets.Open(t.Context(), datasets.Source{Path: path}, NeedAnswers(labels)))
	defer table.Close()
	index := classifier.NewIndex(calibrate.Task{Classes: []string{"2", "2.1"}, Paths: [][]string{{"1.0", "2"}, {"1.0", "2.1"}}})
	var got []int32
	for _, answer := range must.Get(FindAnswers(table, labels, true)).Read(must.Get(table.Next())) {
		if answer.Unusable == "" {
			got = append(got, index.Classes(answer.Labels)...)
		}
	}
	if want := []int32{0, 0, 0, -1, -1}; !reflect.DeepEqual(got, want) {
		t.Errorf("got the classes %v, want %v", got, want)
	}
}

func TestAModelWithBothSpellingsAsClassesIsRightWithEither(t *testing.T) {
	model := &classifier.Classifier{}
	model.Text.Policy = &calibrate.Policy{Task: calibrate.Task{Classes: []string{"1", "1.0", "2"}}}
	tally := NewTally(model, nil)
	for predicted, answer := range []string{"1.0", "1", "2.0"} {
		tally.Count(metrics.Row{Predicted: []int32{int32(predicted)}}, []string{answer}, nil)
	}
	if got := tally.Summary().Accuracy; got != 1 {
		t.Errorf("the accuracy is %v", got)
	}
}
