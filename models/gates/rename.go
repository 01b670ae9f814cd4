package gates

import "github.com/sluiceml/sluice/models/text/tokenize"

// Rename gives a service's gates the user's names, which are listed by id. Such a name needs no notes behind it,
// and takes precedence over the same name at another gate.
func Rename(gates []Gate, names map[string]string) {
	taken := map[string]bool{}
	for i := range gates {
		gate := &gates[i]
		name, listed := names[gate.ID]
		if !listed {
			continue
		}
		if name != gate.Name {
			if gate.Name != "" {
				gate.RunnersUp = append([]string{gate.Name}, gate.RunnersUp...)
			}
			gate.Name, gate.NameNotes = name, 0
		}
		if gate.Renamed = true; gate.Reason == TooFewNotes || gate.Reason == NameTaken {
			gate.Reason = ""
		}
		gate.claim(taken)
	}
	for i := range gates {
		if len(taken) > 0 && !gates[i].Renamed {
			gates[i].claim(taken)
		}
	}
}

func (g *Gate) claim(taken map[string]bool) {
	if name := tokenize.Normalize(g.Name); g.Published() && name != "" {
		if taken[name] {
			g.Reason = NameTaken
		}
		taken[name] = true
	}
}
