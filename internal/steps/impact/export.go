package impact

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/mixed"
)

// keyColumn identifies a row of an exported table, as ClickHouse needs.
const keyColumn = "key"

// export is a table and where it goes.
type export struct {
	datasets.Destination
	columns func(Analysis) []datasets.Values
}

// destinations sends the main table to the job's output, and the others beside it under longer names.
func destinations(j job.Impact) []export {
	tables := []struct {
		suffix  string
		columns func(Analysis) []datasets.Values
	}{{"", findingColumns}, {"_fixed", fixedColumns}, {"_variances", varianceColumns}, {"_modes", modeColumns}}
	if len(j.Treatments) == 0 {
		tables = tables[1:]
	}
	var exports []export
	for i, table := range tables {
		path := j.Out
		if path == "" || i > 0 && path == "-" {
			break
		}
		if i > 0 {
			path = withSuffix(path, table.suffix)
		}
		exports = append(exports, export{datasets.Destination{Path: path, Input: j.Data, ID: keyColumn}, table.columns})
	}
	return exports
}

func withSuffix(path, suffix string) string {
	if !job.IsFile(path) {
		return path + suffix
	}
	stem := strings.TrimSuffix(path, ".gz")
	stem = strings.TrimSuffix(stem, filepath.Ext(stem))
	return stem + suffix + path[len(stem):]
}

// Export writes an analysis as tables, and returns where they are. None is visible until all are written.
func Export(ctx context.Context, env steps.Env, in Input) ([]string, error) {
	analysis, err := store.JSON[Analysis](ctx, env.Store, in.Artifact.With(".json"))
	if err != nil {
		return nil, err
	}
	var writers []*datasets.Writer
	var paths []string
	for _, out := range destinations(in.Job) {
		w, err := datasets.Create(ctx, out.Destination)
		if err != nil {
			return nil, err
		}
		defer w.Abort()
		if err := w.Write(out.columns(analysis)...); err != nil {
			return nil, err
		}
		writers, paths = append(writers, w), append(paths, out.Path)
	}
	for _, w := range writers {
		if err := w.Commit(); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func text[R any](name string, rows []R, value func(R) string) datasets.Values {
	return datasets.Text(name, steps.Pluck(rows, value))
}

func number[R any](name string, rows []R, value func(R) float64) datasets.Values {
	return datasets.Number(name, steps.Pluck(rows, value))
}

// levelRow is one level of a finding.
type levelRow[L Saving | Change] struct {
	by    string
	level L
}

// levelRows lists a finding's levels, with the columns that savings and effects share.
func levelRows[L Saving | Change](f Finding[L], exposure func(L) Exposure) ([]L, []datasets.Values) {
	type row = levelRow[L]
	rows := []row{{"overall", f.Total}}
	for _, b := range append([]Breakdown[L]{{"treatment", f.ByTreatment}, {"month", f.Months}}, f.Groups...) {
		rows = append(rows, steps.Pluck(b.Levels, func(level L) row { return row{b.Group, level} })...)
	}
	return steps.Pluck(rows, func(r row) L { return r.level }), []datasets.Values{
		text(keyColumn, rows, func(r row) string { return strings.TrimSuffix(r.by+"/"+exposure(r.level).Level, "/") }),
		text("by", rows, func(r row) string { return r.by }),
		text("level", rows, func(r row) string { return exposure(r.level).Level }),
		datasets.Integer("rows", steps.Pluck(rows, func(r row) int64 { return exposure(r.level).Rows })),
		number("mean_usage", rows, func(r row) float64 { return exposure(r.level).MeanUsage }),
	}
}

func findingColumns(a Analysis) []datasets.Values {
	if a.Effect != nil {
		rows, shared := levelRows(a.Effect.Finding, func(c Change) Exposure { return c.Exposure })
		return append(shared,
			number("mean", rows, func(c Change) float64 { return c.Mean }),
			number("effect", rows, func(c Change) float64 { return c.Estimate }),
			number("low", rows, func(c Change) float64 { return c.Low }),
			number("high", rows, func(c Change) float64 { return c.High }))
	}
	rows, shared := levelRows(a.Savings.Finding, func(s Saving) Exposure { return s.Exposure })
	blank := &mixed.Range{Estimate: math.NaN(), Low: math.NaN(), High: math.NaN()}
	return append(shared,
		number("usage", rows, func(s Saving) float64 { return s.Usage }),
		number("impact", rows, func(s Saving) float64 { return s.Impact }),
		number("savings", rows, func(s Saving) float64 { return s.Share.Estimate }),
		number("low", rows, func(s Saving) float64 { return s.Share.Low }),
		number("high", rows, func(s Saving) float64 { return s.Share.High }),
		number("hours", rows, func(s Saving) float64 { return cmp.Or(s.Hours, blank).Estimate }),
		number("hours_low", rows, func(s Saving) float64 { return cmp.Or(s.Hours, blank).Low }),
		number("hours_high", rows, func(s Saving) float64 { return cmp.Or(s.Hours, blank).High }))
}

func fixedColumns(a Analysis) []datasets.Values {
	type row = mixed.Coefficient
	return []datasets.Values{
		text(keyColumn, a.Fixed, func(r row) string { return r.Term }),
		text("term", a.Fixed, func(r row) string { return r.Term }),
		number("estimate", a.Fixed, func(r row) float64 { return r.Estimate }),
		number("se", a.Fixed, func(r row) float64 { return r.SE }),
		number("low", a.Fixed, func(r row) float64 { return r.Low }),
		number("high", a.Fixed, func(r row) float64 { return r.High }),
	}
}

func varianceColumns(a Analysis) []datasets.Values {
	type row struct {
		group, term, other string
		sd, correlation    float64
	}
	none := math.NaN()
	rows := steps.Pluck(a.Components, func(c mixed.Component) row { return row{c.Group, c.Term, "", c.SD, none} })
	for _, c := range a.Correlations {
		rows = append(rows, row{c.Group, c.Terms[0], c.Terms[1], none, *cmp.Or(c.Value, &none)})
	}
	rows = append(rows, row{"Residual", "", "", a.ResidualSD, none})
	return []datasets.Values{
		text(keyColumn, rows, func(r row) string { return strings.TrimRight(r.group+"/"+r.term+"/"+r.other, "/") }),
		text("group", rows, func(r row) string { return r.group }),
		text("term", rows, func(r row) string { return r.term }),
		text("other_term", rows, func(r row) string { return r.other }),
		number("sd", rows, func(r row) float64 { return r.sd }),
		number("correlation", rows, func(r row) float64 { return r.correlation }),
	}
}

func modeColumns(a Analysis) []datasets.Values {
	type row = mixed.Mode
	return []datasets.Values{
		text(keyColumn, a.Modes, func(r row) string { return r.Group + "/" + r.Level + "/" + r.Term }),
		text("group", a.Modes, func(r row) string { return r.Group }),
		text("level", a.Modes, func(r row) string { return r.Level }),
		text("term", a.Modes, func(r row) string { return r.Term }),
		number("estimate", a.Modes, func(r row) float64 { return r.Estimate }),
		number("sd", a.Modes, func(r row) float64 { return r.SD }),
	}
}
