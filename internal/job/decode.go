package job

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
)

// decode applies YAML to a spec by way of JSON, the form in which specs travel. The spec's types guide the
// conversion, so that a label typed as 007 or no stays as typed, and one value can stand for a list of one.
func decode[P any](node *yaml.Node, spec P, where func(line int) string) error {
	encoded, err := (&converter{where: where}).toJSON(node, reflect.TypeOf(spec), "")
	if err != nil {
		return err
	}
	if err := json.Unmarshal(encoded, spec); err != nil && !usererr.Is(err) {
		return usererr.New("%s: %s", where(node.Line), strings.TrimPrefix(err.Error(), "json: "))
	} else if err != nil {
		return err
	}
	return nil
}

type converter struct {
	where func(line int) string
	nodes int
}

// mostNodes stops a file whose aliases refer to each other from growing without end.
const mostNodes = 200_000

func (c *converter) toJSON(node *yaml.Node, target reflect.Type, key string) (json.RawMessage, error) {
	if c.nodes++; c.nodes > mostNodes {
		return nil, usererr.New("%s: the file has more than %d values", c.where(node.Line), mostNodes)
	}
	for target.Kind() == reflect.Pointer {
		target = target.Elem()
	}
	switch {
	case node.Kind == yaml.AliasNode:
		return c.toJSON(node.Alias, target, key)
	case node.ShortTag() == "!!null" && (target.Kind() != reflect.String || node.Value == ""):
		return json.RawMessage("null"), nil
	case target.Kind() == reflect.Slice:
		return c.list(node, target.Elem(), key)
	case node.Kind == yaml.MappingNode && (target.Kind() == reflect.Struct || target.Kind() == reflect.Map):
		return c.object(node, target, key)
	default:
		return c.scalar(node, target, key)
	}
}

func (c *converter) list(node *yaml.Node, element reflect.Type, key string) (json.RawMessage, error) {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	converted := make([]json.RawMessage, len(items))
	for i, item := range items {
		var err error
		if converted[i], err = c.toJSON(item, element, key); err != nil {
			return nil, err
		}
	}
	return json.Marshal(converted)
}

func (c *converter) object(node *yaml.Node, target reflect.Type, parent string) (json.RawMessage, error) {
	converted := map[string]json.RawMessage{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		name, member, err := c.member(node.Content[i], target, parent)
		if err != nil {
			return nil, err
		}
		key := strings.TrimPrefix(parent+"."+name, ".")
		if _, repeated := converted[name]; repeated {
			return nil, usererr.New("%s: the key %q appears twice", c.where(node.Content[i].Line), key)
		}
		if converted[name], err = c.toJSON(node.Content[i+1], member, key); err != nil {
			return nil, err
		}
	}
	return json.Marshal(converted)
}

// tableKeyAdvice is for a key such as encoding, which stands among the job's own keys as its flag does among the flags.
const tableKeyAdvice = "a table's settings go beside its path, as in data: {path: FILE, %s: ...} or --set data.%[1]s=..."

// member returns the name and type of what a key stands for in a map or struct.
func (c *converter) member(key *yaml.Node, target reflect.Type, parent string) (string, reflect.Type, error) {
	if target.Kind() == reflect.Map {
		return key.Value, target.Elem(), nil
	}
	fields := Keys(target)
	name := strings.ToLower(strings.ReplaceAll(key.Value, "-", "_"))
	if field, known := fields[name]; known {
		return name, field.Type, nil
	}
	prefix := strings.TrimPrefix(parent+".", ".")
	unknown := usererr.New("%s: unknown key %q", c.where(key.Line), prefix+key.Value)
	if _, ofTable := Keys(reflect.TypeFor[datasets.Source]())[name]; ofTable && fields["data"].Type != nil {
		return "", nil, unknown.Then(tableKeyAdvice, name)
	}
	return "", nil, unknown.Then("did you mean %q?", prefix+usererr.Nearest(name, slices.Sorted(maps.Keys(fields))))
}

// Keys returns the job-file keys of a struct type, with the field of each.
func Keys(settings reflect.Type) map[string]reflect.StructField {
	keys := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(settings) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			keys[name] = field
		}
	}
	return keys
}

func (c *converter) scalar(node *yaml.Node, target reflect.Type, key string) (json.RawMessage, error) {
	var flag bool
	isScalar := node.Kind == yaml.ScalarNode
	hasOwnForm := reflect.PointerTo(target).Implements(reflect.TypeFor[json.Unmarshaler]())
	text, err := json.Marshal(node.Value)
	takesText := err == nil && json.Unmarshal(text, reflect.New(target).Interface()) == nil
	switch {
	case isScalar && takesText:
		return text, nil
	case isScalar && (target.Kind() == reflect.Bool || hasOwnForm) && node.Decode(&flag) == nil:
		return json.Marshal(flag)
	case isScalar && hasOwnForm:
		return text, nil // The type's own message says what it takes.
	case isScalar:
		if number := numberFor(node, reflect.Zero(target)); number != nil {
			return number, nil
		}
	}
	return nil, usererr.New("%s: %q must be %s", c.where(node.Line), key, describe(target))
}

// numberFor returns a scalar as a number that the target can hold, or nil if it is none.
func numberFor(node *yaml.Node, target reflect.Value) json.RawMessage {
	var number float64
	if node.Decode(&number) != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return nil
	}
	fitsWhole := number == math.Trunc(number) && (target.CanInt() || target.CanUint() && number >= 0)
	switch {
	case target.CanFloat():
		return strconv.AppendFloat(nil, number, 'g', -1, 64)
	case fitsWhole && node.ShortTag() == "!!int" && json.Valid([]byte(node.Value)):
		return json.RawMessage(node.Value) // exact beyond a float's 53 bits
	case fitsWhole:
		return fmt.Appendf(nil, "%.0f", number)
	}
	return nil
}

func describe(target reflect.Type) string {
	switch zero := reflect.Zero(target); {
	case target.Kind() == reflect.Bool:
		return "true or false"
	case target.Kind() == reflect.String:
		return "a single value"
	case zero.CanFloat():
		return "a number, such as 0.5"
	case zero.CanInt():
		return "a whole number"
	case zero.CanUint():
		return "a whole number, 0 or more"
	default:
		return "a set of keys with their values"
	}
}
