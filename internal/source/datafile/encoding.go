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

	"github.com/gogs/chardet"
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

// guessable are the encodings that programs export in. The detector puts equal scores in a random order, so this order decides.
var guessable = []string{
	"windows-1252", "windows-1251", "windows-1250", "shift_jis", "gb18030", "euc-kr", "big5", "euc-jp",
	"windows-1253", "windows-1254", "windows-1255", "windows-1256", "koi8-r", "iso-8859-5",
}

// windowsTwins are the code pages that exports use where the detector names an ISO one, which it cannot tell from them.
var windowsTwins = map[string]string{"ISO-8859-2": "windows-1250", "ISO-8859-7": "windows-1253", "ISO-8859-8-I": "windows-1255"}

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

// guessedText reads a file that is not UTF-8, and whose first bytes are ASCII, in the detector's best guess that can decode it.
func (j *job) guessedText(ctx context.Context, asciiBytes int64) (text, error) {
	sample, err := j.encodingSample(ctx, asciiBytes)
	if err != nil {
		return nil, err
	}
	results, _ := chardet.NewTextDetector().DetectAll(sample) // it fails only if it has no result
	// The detector gives this score for "possible, with no evidence", which should not beat the commonest encoding.
	scores := map[string]int{guessable[0]: 10}
	for _, result := range results {
		_, name, _ := encodingNamed(cmp.Or(windowsTwins[result.Charset], result.Charset)) // one with no decoder is not guessable
		scores[name] = max(scores[name], result.Confidence)
	}
	for _, name := range slices.SortedStableFunc(slices.Values(guessable), func(a, b string) int { return scores[b] - scores[a] }) {
		guessed, _, err := encodingNamed(name)
		if err != nil {
			return nil, err
		}
		decoded, err := guessed.NewDecoder().String(string(sample))
		// The sample may end in half a character.
		if err == nil && scores[name] > 0 && strings.Count(decoded, "\ufffd") <= 1 {
			j.report.warn("It is not UTF-8, and was read as %s, a guess that gives %s; if that looks wrong, save it as UTF-8 or give its encoding to reread or in the config.", name, quote(wordBeyondASCII.FindString(decoded)))
			return j.textIn(ctx, guessed), nil
		}
	}
	return nil, errors.New("it is not UTF-8, and its encoding could not be told from its text; save it as UTF-8 or give its encoding to reread or in the config")
}

// encodingSample gathers the header, whose words show the language, and the lines that are not ASCII, without repeats.
func (j *job) encodingSample(ctx context.Context, asciiBytes int64) (sample []byte, err error) {
	var header, excerpt []byte
	err = j.decompressed(ctx, func(r io.Reader) error {
		content := bufio.NewReader(r)
		start, _ := content.Peek(leadInBytes) // an error comes again
		if bytes.HasPrefix(start, []byte("\ufeff")) {
			return errMixedEncodings
		}
		header, _, _ = bytes.Cut(slices.Clone(start[:min(int64(len(start)), asciiBytes)]), []byte("\n"))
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
	return slices.Concat(header, []byte("\n"), sample), nil
}
