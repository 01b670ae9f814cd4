package job

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/sluiceml/sluice/internal/usererr"
)

// fileFormat is the version of job files that this build writes, and the newest that it reads.
const fileFormat = 1

// File is a parsed job file whose settings have not been given a type yet.
type File struct {
	Kind     string
	name     string
	settings *yaml.Node
}

// Parse reads the text of a job file. Messages call it name.
func Parse(name string, text []byte) (*File, error) {
	empty := usererr.New("%s is not a job file: it has no keys", name).Then("add --print-job to a job's command to see one")
	return parse(name, text, empty)
}

func parse(name string, text []byte, noKeys error) (*File, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, notYAML(name, string(text), err)
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, noKeys
	}
	file := &File{name: name, settings: document.Content[0]}
	file.Kind = take(file.settings, "kind")
	format := cmp.Or(take(file.settings, "format"), strconv.Itoa(fileFormat))
	if number, err := strconv.Atoi(format); err != nil {
		return nil, usererr.New("%s: \"format\" is the version of the file itself, and %q is no number", name, format).
			Then(tableKeyAdvice, "format")
	} else if number != fileFormat {
		return nil, usererr.New("%s has format %d; this version of Sluice reads format %d", name, number, fileFormat).Then("upgrade Sluice")
	}
	return file, nil
}

// notYAML points to what pasting leaves in a file, which an editor does not show and the parser does not name.
func notYAML(name, text string, cause error) error {
	err := usererr.New("%s is not valid YAML: %s", name, strings.TrimPrefix(cause.Error(), "yaml: "))
	for i, line := range strings.Split(text, "\n") {
		switch line = strings.TrimLeft(line, " "); {
		case strings.HasPrefix(line, "\t"):
			return err.Then("indent line %d with spaces, not tabs", i+1)
		case strings.HasPrefix(line, "\u00a0") || strings.Contains(line, ":\u00a0"):
			return err.Then("replace the no-break space in line %d with a plain one", i+1)
		case strings.HasPrefix(line, "```"):
			return err.Then("delete the Markdown fence in line %d", i+1)
		}
	}
	return err
}

// Decode applies the file's keys to spec.
func (f *File) Decode(spec Spec) error {
	return decode(f.settings, spec, f.where)
}

func (f *File) where(line int) string { return fmt.Sprintf("%s, line %d", f.name, line) }

// take removes a key from a mapping and returns its value.
func take(mapping *yaml.Node, key string) string {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if strings.EqualFold(mapping.Content[i].Value, key) {
			value := mapping.Content[i+1].Value
			mapping.Content = slices.Delete(mapping.Content, i, i+2)
			return value
		}
	}
	return ""
}

// Set applies one KEY=VALUE to spec. Dots in the key reach nested settings, and the value is YAML.
func Set(spec Spec, assignment string) error {
	key, value, found := strings.Cut(assignment, "=")
	if !found {
		return usererr.New("--set %s has no value", assignment).Then("write it as --set KEY=VALUE")
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: value}
	if strings.HasPrefix(value, "[") || strings.HasPrefix(value, "{") {
		var document yaml.Node
		if err := yaml.Unmarshal([]byte(value), &document); err != nil {
			return usererr.New("--set %s: %s", key, strings.TrimPrefix(err.Error(), "yaml: "))
		}
		node = document.Content[0]
	}
	for _, part := range slices.Backward(strings.Split(key, ".")) {
		node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: part}, node}}
	}
	return decode(node, spec, func(int) string { return "--set" })
}
