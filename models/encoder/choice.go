package encoder

// Published is an encoder on the Hugging Face Hub that Sluice may choose by itself.
type Published struct {
	Name      string
	English   bool
	TokenCost float64 // the microseconds that one core takes for a token
}

// Default is the small encoder for English.
const Default = "sentence-transformers/all-MiniLM-L6-v2"

// published has the more accurate of each language's encoders first.
var published = []Published{
	{"sentence-transformers/all-mpnet-base-v2", true, 280},
	{Default, true, 35},
	{"sentence-transformers/paraphrase-multilingual-mpnet-base-v2", false, 280},
	{"sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", false, 70},
}

// Candidates returns the encoders for English, or for any language, the most accurate first and the fastest last.
func Candidates(english bool) (candidates []Published) {
	for _, p := range published {
		if p.English == english {
			candidates = append(candidates, p)
		}
	}
	return candidates
}
