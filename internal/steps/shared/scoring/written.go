package scoring

import (
	"math"
	"strconv"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
)

// Written is the columns that predict and the server's log both write, in a table that is read back.
type Written struct{ predicted, confidence, decision, spotCheck, model datasets.Column }

// WrittenRow is one row of them. Its strings share the batch's memory, and are "" if their column is absent.
type WrittenRow struct {
	Version, Predicted, Decision string
	Confidence                   float64 // NaN if unknown
	SpotCheck                    bool
}

// NeedWritten is what a table must be opened with for FindWritten.
func NeedWritten() datasets.Need {
	return datasets.Named("predicted", "confidence", "decision", "spot_check", "model")
}

// FindWritten looks up those of the columns that the table has. It must have the required ones.
func FindWritten(table *datasets.Reader, required ...string) (w Written, err error) {
	for _, name := range required {
		if _, err := table.Find(name, ""); err != nil {
			return w, err
		}
	}
	find := func(name string) datasets.Column {
		if !table.Has(name) {
			return steps.Absent
		}
		column, findErr := table.Find(name, "")
		err = usererr.First(err, findErr)
		return column
	}
	w = Written{find("predicted"), find("confidence"), find("decision"), find("spot_check"), find("model")}
	return w, err
}

// WithoutSpotChecks returns the columns for a reader to which no row is a spot check.
func (w Written) WithoutSpotChecks() Written {
	w.spotCheck = steps.Absent
	return w
}

// Read returns a batch's rows.
func (w Written) Read(batch *datasets.Batch) (rows []WrittenRow, err error) {
	var confidences []float64
	if w.confidence != steps.Absent {
		if confidences, err = batch.Floats(w.confidence); err != nil {
			return nil, err
		}
	}
	labels, versions := steps.Texts(batch, w.predicted), steps.Texts(batch, w.model)
	decisions, spotChecks := steps.Texts(batch, w.decision), steps.Texts(batch, w.spotCheck)
	rows = make([]WrittenRow, batch.Len())
	for i := range rows {
		row := WrittenRow{Version: strings.TrimSpace(versions[i]), Predicted: labels[i], Decision: classifier.Fold(decisions[i])}
		if row.Confidence = math.NaN(); confidences != nil {
			row.Confidence = confidences[i]
		}
		if mark := strings.TrimSpace(spotChecks[i]); mark != "" {
			if row.SpotCheck, err = strconv.ParseBool(mark); err != nil {
				return nil, usererr.New("%s must be true or false", batch.Where(i, w.spotCheck))
			}
		}
		switch {
		case row.Confidence < 0 || row.Confidence > 1:
			return nil, usererr.New("%s must be from 0 to 1", batch.Where(i, w.confidence))
		case row.Decision != "" && row.Decision != Auto && row.Decision != Review:
			return nil, usererr.New("%s must be %s or %s", batch.Where(i, w.decision), Auto, Review)
		}
		rows[i] = row
	}
	return rows, nil
}
