package anonymize

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestChooseLabels(t *testing.T) {
	for _, c := range []struct {
		types, asked []string
		want         map[string]string
	}{
		{[]string{"LOC", "PER"}, nil, map[string]string{"PER": "PERSON"}},
		{[]string{"first_name", "plan", "Last Name"}, nil, map[string]string{"first_name": "PERSON", "Last Name": "PERSON"}},
		{[]string{"ward-name", "患者"}, nil, map[string]string{"ward-name": "WARD_NAME", "患者": "REDACTED"}},
		{[]string{"LOC", "ORG", "PER"}, []string{"per", "loc=address"}, map[string]string{"PER": "PERSON", "LOC": "ADDRESS"}},
	} {
		got, err := chooseLabels(c.types, c.asked)
		require.NoError(t, err)
		require.Equal(t, c.want, got)
	}
	for asked, words := range map[string]string{"PRE": "has no type", "PER=": "cannot be the label", "PER=<b>": "cannot be the label"} {
		_, err := chooseLabels([]string{"PER"}, []string{asked})
		require.ErrorContains(t, err, words)
	}
}
