package family

import "strings"

// TrimZeroFraction returns "2" for "2.0", which is how pandas writes it once a column has a blank, and for "2.00" and
// "2,0". It leaves all else as it is, such as "007.0" and "2.10".
func TrimZeroFraction(value string) string {
	whole, fraction, found := strings.Cut(value, ".")
	if !found {
		whole, found = strings.CutSuffix(value, ",0")
	}
	if found && strings.Trim(fraction, "0") == "" && isWhole(whole) {
		return whole
	}
	return value
}

func isWhole(value string) bool {
	digits := strings.TrimPrefix(value, "-")
	return digits != "" && strings.Trim(digits, "0123456789") == "" && (digits[0] != '0' || digits == "0")
}

// FindOption returns what find gives for an option's value, where less than 0 means that it is unknown.
// A model that was trained before zero fractions were trimmed may know the value only with one.
func FindOption[T int | int32](value string, find func(value string) T) T {
	found := find(value)
	if found < 0 && isWhole(value) {
		for _, fraction := range []string{".0", ".00", ".000", ".0000", ",0"} {
			if found = find(value + fraction); found >= 0 {
				break
			}
		}
	}
	return found
}
