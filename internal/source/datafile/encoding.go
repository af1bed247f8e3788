package datafile

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wlynxg/chardet"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

// The detector's sample has at most about sampleBytes, from the excerptBytes that start just before the first byte beyond ASCII.
const (
	sampleBytes  = 16 << 10
	excerptBytes = 1 << 20
	leadInBytes  = 256
)

var errMixedEncodings = errors.New("it mixes UTF-8 with another encoding; save it again as UTF-8")

// codePages are usual names that the WHATWG's list lacks.
var codePages = map[string]string{"cp932": "shift_jis", "cp949": "euc-kr"}

// encodingNamed finds an encoding by any of its usual names, and gives the standard one.
func encodingNamed(name string) (found encoding.Encoding, standard string, err error) {
	found, err = htmlindex.Get(cmp.Or(codePages[strings.ToLower(name)], name))
	if err != nil || found == encoding.Replacement {
		return nil, "", fmt.Errorf("the encoding %s is not supported", quote(name))
	}
	standard, err = htmlindex.Name(found)
	return found, standard, err
}

var wordBeyondASCII = regexp.MustCompile(`[\pL\d]*[^[:ascii:]](?:[\pL\d]|[^[:ascii:]])*`)

// guessedText reads a file that is not UTF-8, and whose first bytes are ASCII, in the encoding that the detector names.
func (j *job) guessedText(ctx context.Context, asciiBytes int64) (text, error) {
	sample, err := j.encodingSample(ctx, asciiBytes)
	if err != nil {
		return nil, err
	}
	guessed, name, err := encodingNamed(chardet.Detect(sample).Charset)
	if err != nil {
		return nil, errors.New("it is not UTF-8, and its encoding could not be told from its text; save it as UTF-8 or give its encoding under files in the config")
	}
	if name == "utf-8" {
		return nil, errMixedEncodings
	}
	decoded, err := guessed.NewDecoder().Bytes(sample)
	if err != nil {
		return nil, err
	}
	j.report.warn("It is not UTF-8, and was read as %s, a guess that gives %s; if that looks wrong, save it as UTF-8 or give its encoding under files in the config.", name, quote(string(wordBeyondASCII.Find(decoded))))
	return j.textIn(ctx, guessed), nil
}

// encodingSample gathers lines that are not ASCII. It leaves out repeats, which a detector would take for more evidence.
func (j *job) encodingSample(ctx context.Context, asciiBytes int64) (sample []byte, err error) {
	var excerpt []byte
	err = j.decompressed(ctx, func(r io.Reader) error {
		content := bufio.NewReader(r)
		mark, _ := content.Peek(3) // an error comes again
		if string(mark) == "\ufeff" {
			return errMixedEncodings
		}
		_, err := io.CopyN(io.Discard, content, max(0, asciiBytes-leadInBytes))
		if err == nil {
			excerpt, err = io.ReadAll(io.LimitReader(content, excerptBytes))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{"": true}
	for line := range bytes.FieldsFuncSeq(excerpt, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = line[:min(len(line), sampleBytes)]
		beyondASCII := string(slices.DeleteFunc(slices.Clone(line), func(b byte) bool { return b < utf8.RuneSelf }))
		if seen[beyondASCII] {
			continue
		}
		// A few letters of another encoding can pass for UTF-8, but hardly a whole line.
		if len(sample) == 0 && utf8.Valid(line) {
			return nil, errMixedEncodings
		}
		seen[beyondASCII] = true
		sample = append(append(sample, line...), '\n')
		if len(sample) >= sampleBytes {
			break
		}
	}
	return sample, nil
}
