package snapshots

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Released models were calibrated on the rows that this hash held out.
func TestUnitHashIsFrozen(t *testing.T) {
	got := []uint64{unitOf("", "Where is my card?", nil), unitOf("", "卡在哪里", []string{"app"}), Mix(unitOf("c17", "", nil))}
	if diff := cmp.Diff([]uint64{10938689643908216999, 6665652382114450877, 18156579765273127399}, got); diff != "" {
		t.Error(diff)
	}
}
