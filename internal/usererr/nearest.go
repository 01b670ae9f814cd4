package usererr

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate that typed was most likely meant to be, or "" if there is none at all.
func Nearest(typed string, candidates []string) string {
	nearest, least := "", 0
	for _, candidate := range candidates {
		distance := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(candidate))
		if nearest == "" || distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// OneOf refuses the first of a setting's values that is not among the allowed ones.
func OneOf[T ~string](setting string, allowed []T, values ...T) error {
	for _, value := range values {
		if !slices.Contains(allowed, value) {
			names := make([]string, len(allowed))
			for i, name := range allowed {
				names[i] = string(name)
			}
			return New("%s is %q; it must be one of: %s", setting, value, strings.Join(names, ", "))
		}
	}
	return nil
}

// Between refuses a setting's value that is out of range, or not a number.
func Between[N int | float64](setting string, value, least, most N) error {
	if value >= least && value <= most {
		return nil
	}
	return New("%s is %v; it must be from %v to %v", setting, value, least, most)
}
