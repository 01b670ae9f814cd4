package generate

import (
	"encoding/csv"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"
)

// Desk describes the generated support tickets of an online shop.
type Desk struct {
	Rows int
	Seed uint64
	// Vague is the share of tickets whose text fits two topics; only the channel tells which is meant.
	Vague float64
	// Rambling is the share of tickets that also quote an earlier message on another topic, which only word order tells apart.
	Rambling float64
	// Words is the least length of a ticket, which is reached with small talk.
	Words int
}

// Ticket is one generated row.
type Ticket struct {
	ID                   string
	Created              time.Time
	Customer, Channel    string
	Text                 string
	Team, Topic          string // a hierarchy, from coarse to fine
	Urgent, AsksForMoney bool
}

type topic struct {
	team, name string
	money      bool
	phrases    []string // each {a|b} becomes one of its choices
}

func topics() []topic {
	return []topic{
		{"delivery", "late_delivery", false, []string{
			"my {parcel|package|order} {has not arrived|is still not here|never came} after {three days|a week|ten days}",
			"{where is|any news of} my {parcel|order|delivery}? tracking has {not moved|been stuck} since {Monday|last week}"}},
		{"delivery", "damaged_item", true, []string{
			"the {lamp|kettle|mirror|vase} {arrived|came} {broken|cracked|dented|in pieces}",
			"the {box|packaging} was {crushed|torn|soaked} and the {item|product} inside is {damaged|scratched}"}},
		{"delivery", "change_address", false, []string{
			"{can you|could you|please} {send|ship|redirect} my {order|parcel} to {another|a different|my new} address",
			"I {moved house|typed the wrong street} and need to {change|correct|update} the delivery address"}},
		{"billing", "double_charge", true, []string{
			"I was {charged|billed} {twice|two times} for {one|the same} {order|purchase}",
			"there is a {duplicate|second|repeated} {payment|charge} on my {statement|card}"}},
		{"billing", "refund_status", true, []string{
			"I {returned|sent back} the {shoes|jacket|lamp} but the refund {has not arrived|is missing|never came}",
			"{when|how soon} will I get my {money back|refund} for the {return|cancelled order}"}},
		{"billing", "invoice", false, []string{
			"{please send|I need|can I get} {an invoice|a receipt|a VAT invoice} for my {order|purchase}",
			"the {invoice|receipt} {shows|has} the wrong {company name|tax number|date}"}},
		{"account", "password", false, []string{
			"I {forgot|lost|cannot remember} my password and the reset {link|mail} {never came|has expired}",
			"I {cannot|can't|am unable to} {log in|sign in} to {my account|the app}"}},
		{"account", "close_account", false, []string{
			"{please|I want to|how do I} {close|delete|remove} my {account|profile}",
			"{erase|wipe} all my {data|details}, I {no longer shop|am done} with you"}},
	}
}

// Tickets returns the tickets, oldest first. A tenth hold made-up personal data, and some have a typo.
func (d Desk) Tickets() []Ticket {
	random, all := rand.New(rand.NewPCG(d.Seed, 2)), topics()
	start := time.Date(2026, time.January, 1, 8, 0, 0, 0, time.UTC)
	tickets := make([]Ticket, d.Rows)
	for i := range tickets {
		number := random.IntN(len(all))
		about := all[number]
		t := Ticket{
			ID: fmt.Sprintf("T%06d", i+1), Created: start.Add(time.Duration(i) * 7 * time.Minute),
			Customer: fmt.Sprintf("c%d", random.IntN(d.Rows/3+1)), Channel: choose(random, "{email|chat|web}"),
			Team: about.team, Topic: about.name, AsksForMoney: about.money, Urgent: random.IntN(8) == 0,
		}
		phrase := about.phrases[random.IntN(len(about.phrases))]
		if random.Float64() < d.Vague {
			pair := number / 2 * 2
			phrase = "{something is wrong with|I have a question about|please look at} {case|request} " + string(rune('A'+pair))
			t.Channel = [2]string{"phone", "app"}[number-pair]
		}
		if d.Rambling > 0 && random.Float64() < d.Rambling {
			phrase = ramble(random, phrase, all[random.IntN(len(all))])
		}
		t.Text = d.compose(random, phrase, t.Urgent)
		tickets[i] = t
	}
	return tickets
}

// ramble puts a solved problem before or after the phrase.
func ramble(random *rand.Rand, phrase string, earlier topic) string {
	problem := earlier.phrases[random.IntN(len(earlier.phrases))]
	solved := "{last month|in spring|a while ago} I {wrote|said} \"" + problem + "\", {which you solved|but that is fine now}"
	return "{" + solved + "; {now|this time|today} " + phrase + "|" + phrase + "; " + solved + "}"
}

func (d Desk) compose(random *rand.Rand, phrase string, urgent bool) string {
	text := choose(random, "{||Hello, |Hi, |Good morning, |Sorry to bother you, but }"+phrase+"{.|.|!|}")
	if random.IntN(5) == 0 {
		typo := random.IntN(len(text))
		text = text[:typo] + text[typo+1:]
	}
	if urgent {
		text += choose(random, " {This is urgent|I need this today|Please hurry}!")
	}
	const aside = "{| I have shopped with you for {two|five|many} years.| I wrote {yesterday|on Friday} too.| It was a {gift|present}.}"
	text += choose(random, aside)
	for strings.Count(text, " ") < d.Words {
		const filler = " {We|They|My neighbours|My colleagues} {usually|often|rarely} {like|use|recommend} " +
			"your {shop|site|range} in {spring|summer|winter}."
		text += choose(random, filler)
	}
	if random.IntN(10) == 0 {
		text += fmt.Sprintf(choose(random, "{ Call me on +44 7700 900%03d.| Write to customer%d@example.com.}"), random.IntN(1000))
	}
	return text + choose(random, "{|| Thanks.| Thank you!}")
}

// choose replaces each {a|b} by one of its choices, from the inside out.
func choose(random *rand.Rand, pattern string) string {
	for {
		end := strings.IndexByte(pattern, '}')
		if end < 0 {
			return pattern
		}
		start := strings.LastIndexByte(pattern[:end], '{')
		choices := strings.Split(pattern[start+1:end], "|")
		pattern = pattern[:start] + choices[random.IntN(len(choices))] + pattern[end+1:]
	}
}

// WriteTickets writes CSV with the columns id, created, customer, channel, text, team, topic and tags.
func WriteTickets(w io.Writer, tickets []Ticket) error {
	table := [][]string{{"id", "created", "customer", "channel", "text", "team", "topic", "tags"}}
	for _, t := range tickets {
		tags := t.Team
		if t.AsksForMoney {
			tags += "|money"
		}
		if t.Urgent {
			tags += "|urgent"
		}
		table = append(table, []string{t.ID, t.Created.Format(time.DateTime), t.Customer, t.Channel, t.Text, t.Team, t.Topic, tags})
	}
	return csv.NewWriter(w).WriteAll(table)
}

// WriteUnlabelled writes CSV with the columns id and text.
func WriteUnlabelled(w io.Writer, tickets []Ticket) error {
	table := [][]string{{"id", "text"}}
	for _, t := range tickets {
		table = append(table, []string{t.ID, t.Text})
	}
	return csv.NewWriter(w).WriteAll(table)
}
