package job

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Format returns the job file that describes spec.
func Format(spec Spec) (string, error) {
	encoded, err := json.Marshal(spec)
	if err != nil {
		return "", err
	}
	tokens := json.NewDecoder(bytes.NewReader(encoded))
	tokens.UseNumber()
	document, err := toNode(tokens)
	if err != nil {
		return "", err
	}
	out := bytes.NewBufferString(fmt.Sprintf("kind: %s\nformat: %d\n", spec.Kind(), fileFormat))
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(document); err != nil {
		return "", err
	}
	return out.String(), nil
}

// toNode turns the next JSON value into YAML. Unlike a map, a node keeps the order of the keys.
func toNode(tokens *json.Decoder) (*yaml.Node, error) {
	token, err := tokens.Token()
	if err != nil {
		return nil, err
	}
	switch value := token.(type) {
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}, nil
	case string:
		node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
		if strings.ContainsFunc(value, func(r rune) bool { return !strconv.IsPrint(r) }) {
			node.Style = yaml.DoubleQuotedStyle
		}
		return node, nil
	case json.Delim:
		node := &yaml.Node{Kind: yaml.MappingNode}
		if value == '[' {
			node = &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		}
		for tokens.More() {
			child, err := toNode(tokens)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err := tokens.Token()
		return node, err
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)}, nil
	}
}

// FormatJSON returns the job file that describes spec as one JSON object, which is YAML too.
func FormatJSON(spec Spec) (string, error) {
	encoded, err := json.Marshal(spec)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("{\"kind\":%q,\"format\":%d,%s\n", spec.Kind(), fileFormat, encoded[1:]), nil
}
