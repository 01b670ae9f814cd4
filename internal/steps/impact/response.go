package impact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/models/mixed/formula"
)

// timeUnit is that of a handle time. Its zero value is an unknown one.
type timeUnit struct {
	name  string
	hours float64
	// anywhere may be any word of a column's name. last must end it: min_handle_time is not in minutes.
	anywhere, last []string
}

var timeUnits = []timeUnit{
	{"seconds", 1.0 / 3600, []string{"sec", "secs", "seconds"}, []string{"s"}},
	{"milliseconds", 0.001 / 3600, []string{"ms", "millis", "milliseconds"}, nil},
	{"minutes", 1.0 / 60, []string{"mins", "minutes"}, []string{"min"}},
	{"hours", 1, []string{"hrs", "hours"}, []string{"h", "hr"}},
	{"days", 24, []string{"days"}, nil},
}

var nameWord = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{L}+|\d+`)

// wordsOf splits handle_time, Handle Time and handleTime alike.
func wordsOf(name string) []string {
	return strings.Fields(strings.ToLower(strings.Join(nameWord.FindAllString(name, -1), " ")))
}

// unitNamed returns the unit that a name spells. Neither cost_per_min nor calls_in_7_days has one.
func unitNamed(name string) timeUnit {
	words := wordsOf(name)
	for i, word := range words {
		if i > 0 && (words[i-1] == "per" || strings.Trim(words[i-1], "0123456789") == "") {
			continue
		}
		for _, unit := range timeUnits {
			if slices.Contains(unit.anywhere, word) || i == len(words)-1 && slices.Contains(unit.last, word) {
				return unit
			}
		}
	}
	return timeUnit{}
}

// response is the column that the model explains.
type response struct {
	column string
	isTime bool
	unit   timeUnit
	yesNo  bool
}

// describeResponse takes the response for a time only if the job, its cells or its name say so.
func (s *analyzer) describeResponse(c contents) response {
	r := response{column: s.formula.Response.Columns()[0]}
	among := func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return formula.SameColumn(name, r.column) })
	}
	switch r.yesNo = among(c.YesNo); {
	case among(c.Durations):
		r.unit = timeUnits[0]
	case s.job.Unit != "" && s.job.Outcome == "":
		r.unit = unitNamed(s.job.Unit)
	case !r.yesNo:
		r.unit = unitNamed(r.column)
	}
	namesTime := !r.yesNo && slices.ContainsFunc(wordsOf(r.column), func(word string) bool {
		return slices.Contains([]string{"time", "duration", "aht", "handletime"}, word)
	})
	r.isTime = s.job.Outcome == "" && (s.job.HandleTime != "" || r.unit.name != "" || namesTime)
	return r
}
