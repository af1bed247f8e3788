package datafile

import (
	"bytes"
	"encoding/binary"
	"maps"
	"testing"
)

// A footer that is cut anywhere is either refused or read as the whole one is.
func FuzzFooter(f *testing.F) {
	f.Add([]byte("\x15\x02\x19\x2c\x48\x01r\x15\x02\x00\x15\x02\x25\x02\x18\x01n\x00\x16\xd0\x0f\x00"), uint(20))
	f.Add([]byte("\x29\xfc\xff\xff\xff\xff\x0f"), uint(3))
	// One row group, in whose column n the least and the largest value are both "a".
	f.Add([]byte("\x29\x1c\x48\x01n\x00\x16\x02\x19\x1c\x19\x1c\x3c\x15\x0c\x29\x18\x01n\x9c\x36\x00\x28\x01a\x18\x01a\x00\x00\x00\x00\x00"), uint(25))
	read := func(metadata []byte) (footer, error) {
		file := append(binary.LittleEndian.AppendUint32(bytes.Clone(metadata), uint32(len(metadata))), "PAR1"...)
		return readFooter(bytes.NewReader(file), int64(len(file)), []string{"n"})
	}
	f.Fuzz(func(t *testing.T, metadata []byte, cut uint) {
		whole, wholeErr := read(metadata)
		part, err := read(metadata[:cut%uint(len(metadata)+1)])
		if err == nil && (wholeErr != nil || part.schema != whole.schema || part.rows != whole.rows || (part.constants != nil && !maps.Equal(part.constants, whole.constants))) {
			t.Fatalf("a part gives %d rows, and the whole %d, with the error %v", part.rows, whole.rows, wholeErr)
		}
	})
}
