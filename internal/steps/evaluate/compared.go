package evaluate

import (
	"fmt"
	"slices"

	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
)

// Compared is how a model does beside another. It is empty if there is no other.
type Compared struct {
	Against    string `json:"against,omitempty"`
	MultiLabel bool   `json:"multi_label,omitempty"` // The comparison's quality is then each row's F1.
	// Comparison is the promotion check's, with the other model as the current one. It is nil if no row is new to both.
	Comparison  *registry.Comparison `json:"comparison,omitempty"`
	Differences *Differences         `json:"differences,omitempty"`
}

// Differences counts the labelled rows to which two models give different answers.
type Differences struct {
	Rows   int                 `json:"rows"`
	Better int                 `json:"better"` // on which the first model's answer is the better
	Worse  int                 `json:"worse"`
	First  []report.Difference `json:"first,omitempty"`
	Out    string              `json:"out,omitempty"` // the file that has them all
}

// Verdict says which of the two models is right more often.
func (e Evaluation) Verdict() string {
	if e.Comparison == nil {
		return fmt.Sprintf("%s and %s cannot be compared fairly here, since one or the other learned from every row.", e.Model, e.Against)
	}
	verdict := "Neither %s nor %s is clearly more accurate"
	if quality := e.Comparison.Quality; quality.Low > 0 {
		verdict = "%s is more accurate than %s"
	} else if quality.High < 0 {
		verdict = "%s is less accurate than %s"
	}
	return fmt.Sprintf(verdict+", on the %s different rows that neither learned from.", e.Model, e.Against, report.Count(e.Comparison.Rows))
}

// ComparisonTable gives both models' figures.
func (e Evaluation) ComparisonTable() report.Table {
	figures := report.Numbers("Rows", e.Model, e.Against, "Gain in points", "95% interval")
	table := report.Table{Columns: slices.Concat(report.Texts(""), figures)}
	add := func(name string, rows int, d registry.Difference) {
		table.Rows = append(table.Rows, []string{
			name, report.Count(rows), report.Percent(d.New), report.Percent(d.Current),
			report.Gain(d.New - d.Current), report.Gain(d.Low) + " to " + report.Gain(d.High),
		})
	}
	quality := "Accuracy"
	if e.MultiLabel {
		quality = "Mean F1 of a row's tags"
	}
	if c := e.Comparison; c != nil {
		add(quality, c.Rows, c.Quality)
		add("Automatic", c.CoverageRows, c.Coverage)
	}
	return table
}

// Differing says on how many rows the two models differ.
func (e Evaluation) Differing() string {
	d := e.Differences
	if d.Rows == 0 {
		return "The two give the same answer to every row."
	}
	where := "--out FILE writes them all"
	if d.Out != "" {
		where = d.Out + " has them all"
	}
	return fmt.Sprintf("Their answers differ on %s of the table's rows. %s has the better one on %s, and %s on %s. "+
		"The report lists the first %d, and %s.",
		report.Count(d.Rows), e.Model, report.Count(d.Better), e.Against, report.Count(d.Worse), len(d.First), where)
}
