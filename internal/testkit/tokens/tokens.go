// Package tokens measures text as a model reads it, for the tests and the benchmark.
package tokens

import (
	"sync"

	"github.com/tiktoken-go/tokenizer"
)

var o200k = sync.OnceValues(func() (tokenizer.Codec, error) { return tokenizer.Get(tokenizer.O200kBase) })

// Count returns the number of o200k tokens in a text.
func Count(text string) (int, error) {
	codec, err := o200k()
	if err != nil {
		return 0, err
	}
	return codec.Count(text)
}
