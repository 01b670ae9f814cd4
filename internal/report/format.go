package report

import (
	"fmt"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"
)

// Percent formats a share of 1 with one decimal: "96.4%".
func Percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// AtLeast is Percent for a lower bound: it rounds down, so that it claims no more than was shown.
func AtLeast(share float64) string { return Percent(math.Floor(share*1000+1e-6) / 1000) }

// Count formats a whole number with separators: "12,345".
func Count[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Decimal formats a number with a fixed number of decimals.
func Decimal(value float64, decimals int) string {
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

// Gain formats a difference of two shares in percentage points, with its sign: "+1.2".
func Gain(difference float64) string { return fmt.Sprintf("%+.1f", 100*difference) }
