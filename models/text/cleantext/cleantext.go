// Package cleantext takes out of a message what its writer did not say: HTML markup and quoted replies.
//
// Replies are found by the marks that mail programs put before them, as in the hand-made baseline of Carvalho and
// Cohen 2004, "Learning to Extract Signature and Reply Lines from Email". Signatures and forwarded messages stay, and
// so does whatever may be either a reply or a forward: a quotation that is kept is noise, but a lost message is a lost row.
package cleantext

// Version changes whenever Strip may give another result for the same text.
const Version = 2

// Strip returns text without HTML markup and quoted replies. Other text comes back as it is, with no allocation.
// A message that says nothing beside its quotation keeps it.
//
// Row is all the texts of the message's row. A subject among them, such as "FW: Refund", tells a forward from a reply.
func Strip(text string, row ...string) string {
	return withoutReplies(withoutMarkup(text), row)
}

func withoutMarkup(text string) string {
	if isHTML(text) {
		return visibleText(text)
	}
	return text
}
