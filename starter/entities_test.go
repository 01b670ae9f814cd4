package starter

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
)

func TestTheFirstArgumentOfALessonIsABaseOnlyIfItCanBe(t *testing.T) {
	for _, c := range []struct{ args, flag, base, vectors, support string }{
		{args: "base a.txt", base: "base", support: "a.txt"},
		{args: "base.sluice a.jsonl", base: "base.sluice", support: "a.jsonl"},
		{args: "none a.txt b.txt", support: "a.txt b.txt"},
		{args: "glove.txt a.jsonl", vectors: "glove.txt", support: "a.jsonl"},
		{args: "a.jsonl b.jsonl", support: "a.jsonl b.jsonl"},
		{args: "a.txt b.txt", flag: "glove.txt", vectors: "glove.txt", support: "a.txt b.txt"},
	} {
		spec := job.EntitiesTeach{Vectors: c.flag}
		fillTeachArgs(&spec, strings.Fields(c.args))
		support := steps.Pluck(spec.Support, func(source datasets.Source) string { return source.Path })
		if spec.Base != c.base || spec.Vectors != c.vectors || !slices.Equal(support, strings.Fields(c.support)) {
			t.Errorf("%s gave %+v", c.args, spec)
		}
	}
}
