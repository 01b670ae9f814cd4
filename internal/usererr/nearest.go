package usererr

import (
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
