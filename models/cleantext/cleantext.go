// Package cleantext takes out of a message what its writer did not say: HTML markup and quoted replies.
//
// Replies are found by the marks that mail programs put before them, as in the hand-made baseline of Carvalho and
// Cohen 2004, "Learning to Extract Signature and Reply Lines from Email". Signatures and forwarded messages stay.
package cleantext

// Strip returns text without HTML markup and quoted replies. Other text comes back as it is, with no allocation.
// So does a message that is nothing but a quotation.
func Strip(text string) string {
	if isHTML(text) {
		text = visibleText(text)
	}
	return withoutReplies(text)
}
