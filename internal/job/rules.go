package job

import (
	"bytes"
	"regexp"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/priority"
)

// ParseRules reads the text of a file of priority rules. Messages call it name.
func ParseRules(name string, text []byte) (settings priority.Settings, err error) {
	// To YAML a leading ! starts a tag, so "! auto" would silently mean "auto".
	if at := regexp.MustCompile(`(?im)^[^#\n"']*\bwhen:\s+!`).FindIndex(text); at != nil {
		line := 1 + bytes.Count(text[:at[1]], []byte("\n"))
		return settings, usererr.New("%s, line %d: YAML does not read a leading ! as part of the condition", name, line).
			Then("write \"not\" in its place")
	}
	empty := usererr.New("%s is not a rules file: it has no keys", name).Then("list the rules under the key \"rules\"")
	file, err := parse(name, text, empty)
	if err != nil {
		return settings, err
	}
	if file.Kind != "" {
		return settings, usererr.New("%s is not a rules file: it has the key \"kind\", as a job file does", name)
	}
	err = decode(file.settings, &settings, file.where)
	return settings, err
}
