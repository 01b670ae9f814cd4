package generate

import "slices"

// Mislabel returns a copy of the tickets in which, of every period, the first has a wrong topic and the second none.
func Mislabel(tickets []Ticket, period int) []Ticket {
	tickets, all := slices.Clone(tickets), topics()
	for i := 0; i+1 < len(tickets); i += period {
		right := slices.IndexFunc(all, func(t topic) bool { return t.name == tickets[i].Topic })
		wrong := all[(right+1+i/period%(len(all)-1))%len(all)]
		tickets[i].Team, tickets[i].Topic = wrong.team, wrong.name
		tickets[i+1].Team, tickets[i+1].Topic = "", ""
	}
	return tickets
}
