package datafile

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxZstdWindow bounds the memory for a zstd file. The zstd program has the same limit, which all its levels keep to.
const maxZstdWindow = 128 << 20

const uncompressed = "none"

// compression names a file's compression.
func compression(name string) string {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".gz":
		return "gzip"
	case ".zst":
		return "zstd"
	}
	return uncompressed
}

// decompressed passes the bytes of the table's file to read.
func (j *job) decompressed(ctx context.Context, read func(io.Reader) error) error {
	file, err := j.open(j.table.Files[0])
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	content := j.scratchMeter(ctx)
	content.Reader = file
	switch compression(j.table.Files[0]) {
	case "gzip":
		content.Reader, err = gzip.NewReader(file)
		if err != nil {
			return fmt.Errorf("it is not a gzip file: %w", err)
		}
	case "zstd":
		decoder, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxZstdWindow))
		if err != nil {
			return err
		}
		defer decoder.Close()
		content.Reader = decoder
	}
	err = read(content)
	switch {
	case errors.Is(err, zstd.ErrMagicMismatch):
		return fmt.Errorf("it is not a zstd file: %w", err)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("it needs more than %d MB to decompress; compress it again without zstd's --long", maxZstdWindow>>20)
	}
	return err
}

// text passes a file to read as UTF-8, and can do so again.
type text func(read func(io.Reader) error) error

// textIn reads the table's file in the encoding that its byte order mark names, or else in the given one.
func (j *job) textIn(ctx context.Context, unmarked encoding.Encoding) text {
	return func(read func(io.Reader) error) error {
		return j.decompressed(ctx, func(r io.Reader) error {
			return read(transform.NewReader(bufio.NewReaderSize(r, 64<<10), transform.Chain(unicode.BOMOverride(unmarked.NewDecoder()), validator{})))
		})
	}
}

// asciiCounter counts the bytes that are written to it before the first one beyond ASCII.
type asciiCounter struct {
	count int64
	ended bool
}

func (a *asciiCounter) Write(p []byte) (int, error) {
	if !a.ended {
		at := slices.IndexFunc(p, func(b byte) bool { return b >= utf8.RuneSelf })
		a.ended = at >= 0
		if !a.ended {
			at = len(p)
		}
		a.count += int64(at)
	}
	return len(p), nil
}

// text reads a file that could not be loaded as UTF-8 up to its fault, and finds its encoding or the cause.
func (j *job) text(ctx context.Context) (text, error) {
	content := j.textIn(ctx, encoding.Nop)
	var ascii asciiCounter
	err := content(func(r io.Reader) error {
		_, err := io.Copy(&ascii, r)
		return err
	})
	switch {
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return j.guessedText(ctx, ascii.count)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, fmt.Errorf("the %s file is cut short", compression(j.table.Files[0]))
	}
	return content, err
}

// validator is encoding.UTF8Validator with a short cut for text that is valid as a whole.
type validator struct{ transform.NopResetter }

// Transform copies valid UTF-8, and stops at anything else.
func (validator) Transform(to, from []byte, atEnd bool) (written, read int, err error) {
	if len(from) > len(to) || !utf8.Valid(from) {
		return encoding.UTF8Validator.Transform(to, from, atEnd)
	}
	return copy(to, from), len(from), nil
}

// withText takes a file for UTF-8, and starts again if that proves wrong, as the first accent may come late.
func (j *job) withText(ctx context.Context, load func(context.Context, text) error) error {
	given, name, err := encodingNamed(j.options.Encoding)
	if err == nil && name != "utf-8" { // whose decoder would replace what it cannot read
		return load(ctx, j.textIn(ctx, given))
	}
	err = load(ctx, j.textIn(ctx, encoding.Nop))
	if errors.Is(err, encoding.ErrInvalidUTF8) && name != "" {
		return errors.New("it is not UTF-8, as encoding says it is")
	}
	if !errors.Is(err, encoding.ErrInvalidUTF8) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	j.report = Report{}
	content, err := j.text(ctx)
	if err != nil {
		return err
	}
	return load(ctx, content)
}
