package datafile

import (
	"bytes"
	"encoding/binary"
	"testing"
)

// A footer that is cut anywhere is either refused or read as the whole one is.
func FuzzFooter(f *testing.F) {
	f.Add([]byte("\x15\x02\x19\x2c\x48\x01r\x15\x02\x00\x15\x02\x25\x02\x18\x01n\x00\x16\xd0\x0f\x00"), uint(20))
	f.Add([]byte("\x29\xfc\xff\xff\xff\xff\x0f"), uint(3))
	read := func(metadata []byte) (footer, error) {
		file := append(binary.LittleEndian.AppendUint32(bytes.Clone(metadata), uint32(len(metadata))), "PAR1"...)
		return readFooter(bytes.NewReader(file), int64(len(file)))
	}
	f.Fuzz(func(t *testing.T, metadata []byte, cut uint) {
		whole, wholeErr := read(metadata)
		part, err := read(metadata[:cut%uint(len(metadata)+1)])
		if err == nil && (wholeErr != nil || part != whole) {
			t.Fatalf("a part gives %d rows, and the whole %d, with the error %v", part.rows, whole.rows, wholeErr)
		}
	})
}
