// Added to Go's package internal/fuzz. It lists what a fuzz test takes, and its seeds of f.Add.

package fuzz

import (
	"os"
	"path/filepath"
)

// fuzzgateListing names the file for the list. Without it, Go's engine runs as usual.
var fuzzgateListing = os.Getenv("FUZZGATE_GO_LISTING")

// fuzzgateOwners gives more lines for the list, where owners.go is built in.
var fuzzgateOwners = func(test string) []byte { return nil }

// fuzzgateList writes a line with the types, those lines, and then each seed with a NUL before it.
func fuzzgateList(options CoordinateFuzzingOpts) error {
	var list []byte
	for _, kind := range options.Types {
		list = append(list, kind.String()+" "...)
	}
	list = append(append(list, '\n'), fuzzgateOwners(filepath.Base(options.CorpusDir))...)
	for _, seed := range options.Seed {
		if seed.Values != nil {
			list = append(append(list, 0), marshalCorpusFile(seed.Values...)...)
		}
	}
	return os.WriteFile(fuzzgateListing, list, 0o666)
}
