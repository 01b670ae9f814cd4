package job

import "testing"

func TestACrowdWithNoGoldNeedsAMajority(t *testing.T) {
	var spec Label
	spec.SetDefaults()
	if q := spec.Control(); !q.Strict || q.EntryQuestions != 0 || q.GoldShare != 0 || q.Labellers != 4 {
		t.Errorf("with a codebook alone: %+v", q)
	}
	if spec.Gold.Path = "gold.csv"; spec.Control() != spec.Quality {
		t.Errorf("with gold: %+v", spec.Control())
	}
}
