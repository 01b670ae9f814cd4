package job

import "testing"

func TestPlateau(t *testing.T) {
	plateau := Plateau{Rounds: 2, Gain: 0.01}
	for _, c := range []struct {
		accuracies []float64
		reached    bool
	}{
		{[]float64{0.5, 0.5}, false},
		{[]float64{0.5, 0.5, 0.505}, true},
		{[]float64{0.5, 0.6, 0.55}, false},
		{[]float64{0.5, 0.6, 0.55, 0.6}, true},
	} {
		if plateau.Reached(c.accuracies) != c.reached || (Plateau{}).Reached(c.accuracies) {
			t.Errorf("%v: want reached = %v, and never with no rounds", c.accuracies, c.reached)
		}
	}
}
