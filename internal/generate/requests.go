package generate

import (
	"math/rand/v2"
	"regexp"
	"strings"
)

// Requests returns short requests to a made-up phone company, with twelve types of span typed as [text](type).
// A third are written without capitals.
func Requests(seed uint64, count int) []string {
	fillers := map[string]string{
		"plan": "{Unlimited Plus|Family Share|Basic 5|Flex Max|Student Saver|Business Pro|Talk and Text|" +
			"Go Lite|Senior Essentials|Premium Data|Starter|Weekend Freedom}",
		"device":  "{Nova 12|Nova 12 Pro|Orbit S4|Pebble Mini|Aero Fold|Zenith X|Slate Tab 8|Kite 3|Lumen Watch|Halo Router}",
		"colour":  "{black|white|silver|rose gold|dark blue|red|green|graphite|purple|light grey}",
		"storage": "{32|64|128|256|512}{ GB|GB| gigs}",
		"amount":  "{$15|$20|$49.99|$120|35 dollars|ten dollars|60 euros|£8.50|twenty five pounds}",
		"date":    "{today|tomorrow|next Monday|Friday|this weekend|March 3rd|June 21|12 October|next week|Tuesday|January 5th}",
		"time":    "{9 am|10:30|noon|4 pm|6:15 pm|eight o'clock|11am|half past two|17:00}",
		"city":    "{Leeds|Denver|San Diego|Porto|Austin|New Orleans|Glasgow|Tacoma|Salt Lake City|Cork|Fresno|Lyon}",
		"country": "{Spain|Japan|Mexico|South Africa|Canada|Vietnam|New Zealand|Italy|Kenya|Peru}",
		"person":  "{Amara|Tomasz|Priya|Daniel|Siti|Helen|Marcus|Yuki}{| Okafor| Lindqvist| Tanaka| Moreno| Clarke}",
		"addon": "{voicemail|call forwarding|device insurance|international calling|hotspot|caller ID|" +
			"cloud backup|parental controls|spam blocking}",
		"payment": "{credit card|debit card|bank transfer|gift card|direct debit|cash|cheque|checking account}",
	}
	patterns := []string{
		"{upgrade|switch|move} {me|us|my line} {to|over to} <plan>{| from <date>| starting <date>}",
		"{how much is|what comes with|tell me about|cancel} {<plan>|the <plan> plan|the <device>}",
		"{does|will} <plan> {include|cover|come with} {<addon>|calls to <country>|roaming in <country>}",
		"{order|reserve|I'd like|do you have} {a|the} {<colour> <device>|<device> in <colour>|<storage> <device>}" +
			"{| for <person>| in <city>}",
		"is the <device> {available|in stock|sold} {with <storage>|in <colour>|in <colour> with <storage>|at your <city> store}",
		"my <device> {will not charge|keeps restarting|has no signal in <city>|was stolen in <country>|has a cracked screen}",
		"{pay|send|top up} <amount> {by|with my|using} <payment>{| <date>| on <date>}",
		"{why was I charged|refund the|I was billed} <amount> {for <addon>|on <date>|to my <payment>|twice}",
		"{book|schedule|I need} {a repair|an appointment|a technician} {in <city> |}{for|on} <date> at <time>",
		"{call|ring|contact} {me|<person>} {back |}{at|after|before} <time>{| <date>}",
		"{I am|we are|<person> is} {going|flying|travelling} to <country> <date>{| and will need <addon>}",
		"{add|turn on|remove|turn off|set up} <addon>{| on my <device>| for <person>| on my account}",
		"{add|put} <person> {to|on} my {<plan> plan|account}",
		"{where is my order|I forgot my password|the app will not open|let me speak to someone}",
	}
	random, slot := rand.New(rand.NewPCG(seed, 9)), regexp.MustCompile(`<\w+>`)
	requests := make([]string, count)
	for i := range requests {
		const greeting, closing = "{|||please |hi, |hello, |quick question: }", "{|||.|?| please|, thanks| as soon as possible}"
		pattern := choose(random, greeting+patterns[random.IntN(len(patterns))]+closing)
		requests[i] = slot.ReplaceAllStringFunc(pattern, func(name string) string {
			name = strings.Trim(name, "<>")
			return "[" + choose(random, fillers[name]) + "](" + name + ")"
		})
		if random.IntN(3) == 0 {
			requests[i] = strings.ToLower(requests[i])
		}
	}
	return requests
}
