package excel

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sluiceml/sluice/datasets/cells"
)

// numberFormat is what a cell's style says about the meaning of its number.
type numberFormat struct {
	date, clock bool
	elapsed     bool // its hours or minutes do not wrap around
	digits      int  // to which zeros fill it up, as in an id shown as 007
}

func (w *workbook) readFormats(name string) error {
	var styles struct {
		Custom []struct {
			ID   int    `xml:"numFmtId,attr"`
			Code string `xml:"formatCode,attr"`
		} `xml:"numFmts>numFmt"`
		Styles []struct {
			ID int `xml:"numFmtId,attr"`
		} `xml:"cellXfs>xf"`
	}
	if err := w.decode(name, &styles); err != nil && !errors.Is(err, errNoPart) {
		return err
	}
	custom := map[int]numberFormat{}
	for _, format := range styles.Custom {
		custom[format.ID] = parseFormat(format.Code)
	}
	for _, style := range styles.Styles {
		format, isCustom := custom[style.ID]
		if !isCustom {
			format = builtInFormat(style.ID)
		}
		w.formats = append(w.formats, format)
	}
	return nil
}

// builtInFormat follows ECMA-376, part 1, 18.8.30.
func builtInFormat(id int) numberFormat {
	between := func(low, high int) bool { return low <= id && id <= high }
	return numberFormat{
		date:    between(14, 17) || id == 22 || between(27, 31) || id == 36 || between(50, 58),
		clock:   between(18, 22) || between(32, 35) || between(45, 47),
		elapsed: id == 46,
	}
}

var (
	elapsedUnit = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[(?:h+|m+|s+)]`) })
	// literals matches the parts of a format that are shown as they stand, or name a colour or locale.
	literals = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|\[[^]]*]|[\\_*].|am/pm|a/p`) })
)

func parseFormat(code string) numberFormat {
	const mostDigits = 64
	code = strings.ToLower(code)
	if elapsedUnit().MatchString(code) {
		return numberFormat{clock: true, elapsed: true}
	}
	code, _, _ = strings.Cut(literals().ReplaceAllString(code, ""), ";")
	if code != "" && strings.Trim(code, "0") == "" {
		return numberFormat{digits: min(len(code), mostDigits)}
	}
	if strings.HasPrefix(code, "0") || strings.Contains(code, "#") { // Any letters are a unit.
		return numberFormat{}
	}
	clock := strings.ContainsAny(code, "hs")
	return numberFormat{date: strings.ContainsAny(code, "yd") || !clock && strings.Contains(code, "m"), clock: clock}
}

// spell writes a stored number so that it loses nothing. As displayed it would be rounded, and a date ambiguous.
func (f numberFormat) spell(stored string, from1904 bool) string {
	const dayMillis = 24 * 60 * 60 * 1000
	const firstYear, lastDay = 366, 2958465 // 9999-12-31
	value, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return stored
	}
	millis := int64(math.Round(value * dayMillis))
	switch {
	case f.elapsed && math.Abs(value) < 100_000, f.clock && !f.date && math.Abs(value) <= firstYear:
		return cells.DurationText(time.Duration(millis) * time.Millisecond)
	case (f.date || f.clock) && value >= 0 && value < lastDay+1:
		epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
		if from1904 {
			epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
		} else if value < 60 { // Excel counts a 29 February 1900.
			epoch = epoch.AddDate(0, 0, 1)
		}
		at := time.UnixMilli(epoch.UnixMilli() + millis).UTC()
		if f.clock || millis%dayMillis != 0 {
			return at.Format("2006-01-02 15:04:05.999")
		}
		return at.Format(time.DateOnly)
	}
	if strings.Trim(stored, "0123456789") != "" { // A long id keeps the digits that a float would not.
		stored = cells.FloatText(value, 64)
	}
	if value >= 0 && value == math.Trunc(value) {
		return strings.Repeat("0", max(0, f.digits-len(stored))) + stored
	}
	return stored
}
