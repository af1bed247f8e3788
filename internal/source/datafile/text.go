package datafile

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// text passes a file to read as UTF-8, and can do so again.
type text func(read func(io.Reader) error) error

// textIn reads the table's file in the encoding that its byte order mark names, or else in the given one.
func (j *job) textIn(ctx context.Context, unmarked encoding.Encoding) text {
	return func(read func(io.Reader) error) error {
		file, err := j.open(j.table.Files[0])
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }() // it was only read
		bytes := j.scratchMeter(ctx)
		bytes.Reader = file
		if isGzip(j.table.Files[0]) {
			if bytes.Reader, err = gzip.NewReader(file); err != nil {
				return fmt.Errorf("it is not a gzip file: %w", err)
			}
		}
		return read(transform.NewReader(bufio.NewReaderSize(bytes, 64<<10), transform.Chain(unicode.BOMOverride(unmarked.NewDecoder()), validator{})))
	}
}

// accentWatch notes whether anything beyond ASCII is written to it.
type accentWatch struct{ seen bool }

func (a *accentWatch) Write(p []byte) (int, error) {
	a.seen = a.seen || slices.ContainsFunc(p, func(b byte) bool { return b >= 0x80 })
	return len(p), nil
}

// text reads the whole file before it takes it for UTF-8, as the first accent may come late.
func (j *job) text(ctx context.Context) (text, error) {
	utf8 := j.textIn(ctx, encoding.Nop)
	var accents accentWatch
	err := utf8(func(r io.Reader) error {
		_, err := io.Copy(&accents, r)
		return err
	})
	switch {
	case errors.Is(err, encoding.ErrInvalidUTF8) && accents.seen:
		return nil, errors.New("it mixes UTF-8 with another encoding; save it again as UTF-8")
	case errors.Is(err, encoding.ErrInvalidUTF8):
		j.report.note("It is not UTF-8, and was read as Windows-1252; if letters look wrong, save it as UTF-8.")
		return j.textIn(ctx, charmap.Windows1252), nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the gzip file is cut short")
	}
	return utf8, err
}

// validator is encoding.UTF8Validator with a short cut, which is ten times as quick.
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
	err := load(ctx, j.textIn(ctx, encoding.Nop))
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
