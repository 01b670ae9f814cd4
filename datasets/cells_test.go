package datasets

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/must"
)

func TestTimesThatCouldBeMisread(t *testing.T) {
	want := time.Date(2026, 1, 31, 14, 30, 0, 0, time.UTC)
	for cell, format := range map[string]string{
		"202601311430": "", "20260131143000": "", "31/Jan/26 2:30 PM": "", "Sat Jan 31 06:30:00 PST 2026": "", "2026-01-31 09:30 EST": "",
		"Sat Jan 31 14:30:00 UTC 2026": "", "2026-01-31 21:30:00 +0700 WIB": "", "Sat Jan 31 2026 21:30:00 GMT+0700 (Indochina Time)": "",
		"2601311430": "%y%m%d%H%M", "31|01|2026 2.30pm": "%d|%m|%Y %I.%M%p",
		"14h30 31/01/2026": "%Hh%M %d/%m/%Y", "06:30 PST 2026-01-31": "%H:%M %Z %Y-%m-%d",
		"2026-01-31T14:30:00Z": "%d %b %Y", "2026-31-01 21:30:00.000+07:00": "%Y-%d-%m %H:%M:%S.%f%z",
	} {
		source := fileWith(t, "t.txt", cell)
		source.TimeFormat = format
		if got, err := firstBatch(t, source).Times(0); err != nil || !got[0].Equal(want) {
			t.Errorf("%s: got %v, %v", cell, got, err)
		}
	}
	for cell, shape := range map[string]string{
		"Sat Jan 31 20:00:00 IST 2026": "Aaa Aaa 99 99:99:99 AAA 9999",
		"2026-01-31 14:30 CST":         "9999-99-99 99:99 AAA", "2026013114": "9999999999",
		"2601311430": "9999999999", "260131143000": "999999999999", "639054666000000000": "999999999999999999",
	} {
		_, err := column(t, cell, Source{}).Times(0)
		refused(t, err, `"`+shape+`"`, "--time-format")
	}
	_, err := column(t, "01/02/2026|02/13/2026", Source{TimeFormat: "%d/%m/%Y"}).Times(0)
	refused(t, err, "row 2", "does not fit the time format")
	refused(t, Source{Path: "t.csv", TimeFormat: "dd/MM/yyyy"}.Check(), "not a time format", "strptime")
}

func TestTimeColumnsAreThoseThatTimesReads(t *testing.T) {
	source := fileWith(t, "t.csv", "id,jira,doubtful,mostly,odd,blank\n"+
		"1769869800,03/Nov/25 12:17 PM,01/02/2026,2026-01-31,31_01_2026,\n"+
		"1769869801,,02/01/2026,soon,,\n")
	for format, want := range map[string][]Column{"": {1}, "%d_%m_%Y": {4, 1}} {
		source.TimeFormat = format
		reader := must.Get(Open(t.Context(), source, Named("id"), Times()))
		equal(t, reader.TimeColumns(), want)
		must.Succeed(t, reader.Close())
	}
}

func TestBatchesCannotReadOneColumnInTwoWays(t *testing.T) {
	batch := func(cell string) string { return strings.Repeat("x;"+cell+"\n", tabular.BatchRows) }
	floats := func(b *Batch) error { _, err := b.Floats(1); return err }
	times := func(b *Batch) error { _, err := b.Times(1); return err }
	for _, test := range []struct {
		rows, advice string
		read         func(*Batch) error
	}{
		{batch("1.234") + batch("0,5"), "--decimal", floats},
		{batch("7") + batch("0.5") + batch("0,5"), "--decimal", floats},
		{batch("") + batch("7") + batch("0:00:07"), "all as durations", floats},
		{batch("") + batch("13/01/2026") + batch("01/13/2026"), "--date-order", times},
	} {
		reader := must.Get(Open(t.Context(), fileWith(t, "t.csv", "a;b\n"+test.rows)))
		refused(t, reader.Each(test.read), `different parts of the column "b"`, test.advice)
		must.Succeed(t, reader.Close())
	}
}

func TestJSONNumbersHaveAPointWhateverTheStringsHave(t *testing.T) {
	source := fileWith(t, "t.jsonl", `{"n":"0,5"} {"n":1.234} {"n":"1.234"}`)
	equal(t, must.Get(firstBatch(t, source).Floats(0)), []float64{0.5, 1.234, 1234})
}

func TestDurationsAreSeconds(t *testing.T) {
	const durations = "0:05:19|37:05:24.5||1 day, 0:00:01|-1 days +23:59:00|0 days 00:00:02|" +
		"1.00:00:03|PT5M19S|P1DT0H0M0.5S|1h2m3s|5 min 19 sec|0"
	batch := column(t, durations, Source{})
	equal(t, batch.HasDurations(0), true)
	equal(t, must.Get(batch.Floats(0)), []float64{319, 133524.5, math.NaN(), 86401, -60, 2, 86403, 319, 86400.5, 3723, 319, 0})
	for format, want := range map[string]float64{"%M:%S": 75*60 + 19, "%H:%M": 75*3600 + 19*60} {
		equal(t, must.Get(column(t, "75:19|0:00:07", Source{TimeFormat: format}).Floats(0)), []float64{want, 7})
	}
	refusals := map[string]string{
		"5:19": "--time-format %M:%S", "0:05:19|319": "not a duration", "319|0:05:19": "not a number", "P1M": "not a number",
	}
	for cells, phrase := range refusals {
		_, err := column(t, cells, Source{}).Floats(0)
		refused(t, err, phrase)
	}
}
