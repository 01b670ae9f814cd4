package snapshots

import (
	"fmt"
	"testing"
)

func TestMeasurementsAreToldFromCodes(t *testing.T) {
	const rows = 300
	for name, c := range map[string]struct {
		value         func(i int) string
		doubted, sure bool
	}{
		"prices":               {func(i int) string { return fmt.Sprintf("%d.%02d", i*7, i%100) }, true, true},
		"prices with a comma":  {func(i int) string { return fmt.Sprintf("%d,%02d", i*7, i%100) }, true, true},
		"whole amounts or ids": {func(i int) string { return fmt.Sprint(i * 7) }, true, false},
		"ages":                 {func(i int) string { return fmt.Sprint(18 + i%60) }, true, false},
		"ratings":              {func(i int) string { return fmt.Sprint(float64(i%10) / 2) }, false, false},
		"industry codes":       {func(i int) string { return fmt.Sprint(311000 + i*7) }, false, false},
		"padded codes":         {func(i int) string { return fmt.Sprintf("%05d", i*7) }, false, false},
		"references":           {func(i int) string { return fmt.Sprint("r", i) }, false, false},
	} {
		options := NewOptionValues([]string{name})
		for i := range rows {
			if err := options.Add(i, []string{c.value(i)}); err != nil {
				t.Fatal(err)
			}
		}
		if notes, sure := options.Notes(), options.shapes[0].isMeasured(rows); (len(notes) > 0) != c.doubted || sure != c.sure {
			t.Errorf("%s: the notes are %q, and a refusal is %t", name, notes, sure)
		}
	}
}
