package train

import (
	"cmp"
	"fmt"
	"time"

	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/models/calibrate"
)

// restsOn says for which rows a promise holds.
func restsOn(reading snapshots.Reading, dates string, byTime bool, promise calibrate.Promise) string {
	sentence := "The promise holds for rows like a random sample of this table."
	switch column := cmp.Or(reading.Time, dates); {
	case promise.Since != 0:
		sentence = driftSentence(column, promise.Since)
	case reading.Time != "":
		sentence = fmt.Sprintf("The promise holds for rows like the newest in this table, by %q.", column)
	case byTime:
		sentence = fmt.Sprintf("The newest rows, by %q, are clearly harder than the rest, "+
			"so the promise holds for rows like the newest tenth.", column)
	case dates != "":
		sentence += fmt.Sprintf(" Its newest rows, by %q, are not clearly harder than the rest.", column)
	}
	if reading.Group != "" {
		sentence += fmt.Sprintf(" It was checked on values of %q that training never saw.", reading.Group)
	}
	if promise.CrossFitted {
		sentence += " " + crossFitSentence
	}
	return sentence
}

const crossFitSentence = "It rests on cross-fitting: each row was judged by a model that did not see it."

func driftSentence(column string, since int64) string {
	return fmt.Sprintf("The rows since %s, by %q, are clearly harder than the rest, so they alone set the thresholds: "+
		"the promise holds for rows like them.",
		time.UnixMicro(since).UTC().Format(time.DateOnly), column)
}

func restsOnRecalibrated(dates string, promise calibrate.Promise) string {
	sentence := "The promise holds for rows like those that it was last calibrated on."
	if promise.Since != 0 {
		sentence = driftSentence(dates, promise.Since)
	}
	if promise.CrossFitted {
		sentence += " " + crossFitSentence
	}
	return sentence
}
