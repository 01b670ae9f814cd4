package train

import (
	"fmt"
	"math"
	"slices"

	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/models/ensemble"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/family/catalog"
)

// rowCost estimates the microseconds that reading, anonymizing, deciding and writing a row take, whatever the members.
func rowCost(profile family.Profile) float64 {
	return 2 + 0.3*profile.MeanTokens + 0.01*float64(profile.Classes)
}

// affordableCost returns what the members may cost for a core to score that many rows a second, or 0 for no limit.
func affordableCost(speed int, profile family.Profile) float64 {
	const margin = 0.7 // for slower processors, and for fresh rows that are a little harder
	if speed == 0 {
		return 0
	}
	return max(margin*1e6/float64(speed)-rowCost(profile), math.SmallestNonzeroFloat64)
}

// Performance is how a vote does on the tuning rows.
type Performance struct {
	Score         float64 `json:"score"`           // accuracy, or macro-F1 if a row can have several labels
	RowsPerSecond int     `json:"rows_per_second"` // on one core; it is estimated from the members' sizes
}

func performanceOf(result ensemble.Result, profile family.Profile) Performance {
	rate := 1e6 / (result.Cost + rowCost(profile))
	unit := math.Pow(10, max(math.Floor(math.Log10(rate))-1, 0)) // Two digits are all that an estimate has.
	return Performance{Score: result.Quality.Score, RowsPerSecond: int(math.Round(rate/unit) * unit)}
}

// EncoderGain is what an encoder bought, and at what price.
type EncoderGain struct {
	Tried    string       `json:"tried"`
	With     *Performance `json:"with,omitempty"`
	Without  *Performance `json:"without,omitempty"`
	Asked    float64      `json:"asked"` // the share of rows that the model asks it about
	Sentence string       `json:"sentence"`
}

// describeEncoder adds to a result what came of the encoder, and of the job's limit on speed.
func (in PublishInput) describeEncoder(result *Result) {
	own := performanceOf(in.Selection.Result, in.Split.Profile)
	if in.Encoder.Note != "" {
		result.Notes = append(result.Notes, in.Encoder.Note)
	}
	if own.RowsPerSecond < in.Job.Speed {
		result.Notes = append(result.Notes, fmt.Sprintf("No model is as fast as --speed asks. "+
			"This one, the fastest, scores about %s rows a second a core.",
			report.Count(own.RowsPerSecond)))
	}
	if in.Encoder.Ref == "" {
		return
	}
	gain := &EncoderGain{Tried: in.Encoder.Name, Without: &own, Asked: in.Selection.Result.Encoded}
	if in.Selection.Alternative != nil && in.Split.Rows.Tuning > 0 {
		gain.With = new(performanceOf(*in.Selection.Alternative, in.Split.Profile))
	}
	if slices.ContainsFunc(result.Members, func(m Member) bool { return catalog.Named(m.Family).UsesEncoder }) {
		result.Encoder, gain.With, gain.Without = &in.Encoder.Name, gain.Without, gain.With
	}
	gain.Sentence, result.EncoderGain = in.encoderSentence(gain, result.Encoder != nil), gain
}

func (in PublishInput) encoderSentence(gain *EncoderGain, kept bool) string {
	metric := map[bool]string{false: "accuracy", true: "macro-F1"}[in.Split.Profile.MultiLabel]
	taught := slices.ContainsFunc(in.Selection.Members, func(f Fitted) bool { return f.Trial.Teacher != nil })
	switch {
	case kept && gain.Without != nil:
		return fmt.Sprintf("The encoder %s is asked about %s of the rows. On the tuning rows it takes %s from %s to %s, "+
			"and a core then scores about %s rows a second instead of %s; --speed sets a lower limit on that.",
			gain.Tried, report.Percent(gain.Asked), metric, report.Percent(gain.Without.Score), report.Percent(gain.With.Score),
			report.Count(gain.With.RowsPerSecond), report.Count(gain.Without.RowsPerSecond))
	case kept:
		return fmt.Sprintf("With the encoder %s, a core scores about %s rows a second.", gain.Tried, report.Count(gain.With.RowsPerSecond))
	case taught:
		return fmt.Sprintf("The encoder %s taught the fast models on the corpus, and is not needed to score: "+
			"a core does about %s rows a second.",
			gain.Tried, report.Count(gain.Without.RowsPerSecond))
	case in.Job.Speed > 0:
		return fmt.Sprintf("The encoder %s is left out, since it adds little within --speed. "+
			"With --corpus it could teach the fast models.", gain.Tried)
	}
	return fmt.Sprintf("The encoder %s is left out, since it helped by no more than noise.", gain.Tried)
}
