package starter

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/examples"
	"github.com/sluiceml/sluice/internal/job"
)

// reference is docs/jobs.md, as the text under each heading.
type reference map[string]string

func readReference(t *testing.T) reference {
	text, err := os.ReadFile("../docs/jobs.md")
	if err != nil {
		t.Fatal(err)
	}
	sections := reference{}
	for _, section := range regexp.MustCompile(`(?m)^#+ `).Split(string(text), -1) {
		heading, body, _ := strings.Cut(section, "\n")
		sections[heading] = body
	}
	return sections
}

// defaults returns the keys in a section's table, and in those whose keys it "also takes", each with its default.
func (r reference) defaults(heading string) map[string]string {
	keys := map[string]string{}
	takes := regexp.MustCompile(`also takes the keys of .*`).FindString(r[heading])
	for _, link := range regexp.MustCompile(`\[(.+?)\]\(#`).FindAllStringSubmatch(takes, -1) {
		maps.Copy(keys, r.defaults(link[1]))
	}
	for _, row := range regexp.MustCompile("(?m)^\\| `(.+?)` \\|([^|]*)\\|").FindAllStringSubmatch(r[heading], -1) {
		for key := range strings.SplitSeq(row[1], "`, `") {
			keys[key] = strings.Trim(row[2], " `")
		}
	}
	return keys
}

// collectDefaults adds a struct's keys to keys, with their values as the reference writes them. A table is one key.
func collectDefaults(keys map[string]string, prefix string, settings reflect.Value) {
	for name, field := range job.Keys(settings.Type()) {
		value := settings.FieldByIndex(field.Index)
		if field.Type == reflect.TypeFor[job.Gate]() {
			value = reflect.ValueOf(job.DefaultGate())
		}
		if field.Type == reflect.TypeFor[*datasets.Window]() {
			value = reflect.ValueOf(datasets.Window{})
		}
		switch isLeaf := field.Type == reflect.TypeFor[datasets.Source]() || field.Type == reflect.TypeFor[time.Time](); {
		case value.Kind() == reflect.Struct && !isLeaf:
			collectDefaults(keys, prefix+name+".", value)
		case value.IsZero() && value.Kind() != reflect.Bool:
			keys[prefix+name] = ""
		default:
			keys[prefix+name] = strings.ReplaceAll(fmt.Sprint(value), " ", ", ")
		}
	}
}

func TestTheReferenceHasEveryKeyAndDefaultAndNoOther(t *testing.T) {
	sections := readReference(t)
	settings := map[string]reflect.Value{"Tables": reflect.ValueOf(datasets.Source{})}
	for _, k := range kinds() {
		settings[k.newSpec().Kind()] = reflect.ValueOf(k.newSpec()).Elem()
	}
	for heading, value := range settings {
		actual, documented := map[string]string{}, sections.defaults(heading)
		collectDefaults(actual, "", value)
		for key, want := range actual {
			if got, listed := documented[key]; !listed || got != want {
				t.Errorf("%s: the key %s has the default %q; the reference says %q (listed: %t)", heading, key, want, got, listed)
			}
		}
		for key := range documented {
			if _, exists := actual[key]; !exists {
				t.Errorf("%s: the reference has the key %s, and the job does not", heading, key)
			}
		}
	}
	for heading := range sections {
		if _, exists := settings[heading]; !exists && regexp.MustCompile(`^[a-z]`).MatchString(heading) {
			t.Errorf("the reference has the kind %s, and Sluice does not", heading)
		}
	}
}

func TestEveryKindHasACommentedExample(t *testing.T) {
	for _, k := range kinds() {
		name := k.newSpec().Kind()
		text, err := examples.Files.ReadFile(name + ".yaml")
		lines := strings.Split(string(text), "\n")
		if err != nil || !strings.HasPrefix(lines[0], "# ") || !slices.Contains(lines, "kind: "+name) {
			t.Errorf("examples/%s.yaml must be a job of that kind, and open with a comment (%v)", name, err)
		}
	}
}
