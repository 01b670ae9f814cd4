package steps

import (
	"os"

	"github.com/sluiceml/sluice/models/text/anonymize"
)

// PseudonymKey returns the key for pseudonyms. It comes from this process's environment, and is stored nowhere.
func PseudonymKey() []byte { return []byte(os.Getenv(anonymize.KeyVariable)) }
