package datafile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unique"

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// footer is what a Parquet file's metadata starts with. DuckDB would decode all
// of the metadata, which takes several times as long for a folder of many files.
type footer struct {
	// schema is still encoded. Files in which it is equal have the same columns.
	schema unique.Handle[string]
	rows   int64
	// constants holds, for those of the wanted columns that have one value in every row, that value.
	constants map[string]constant
}

// constant is a value as Parquet stores it, with the number of its physical type.
type constant struct {
	physical int64
	encoded  string
}

var errFooter = errors.New("it does not end as a Parquet file does; it may be cut short or encrypted")

// readFooter reads ever more of the metadata, until that holds the schema, the count of rows,
// and the statistics of any of the wanted columns, whose names are folded.
func readFooter(file io.ReaderAt, size int64, wanted []string) (footer, error) {
	const magic, firstRead, mostRead = "PAR1", 4 << 10, 64 << 20
	var tail [8]byte
	end := size - int64(len(tail))
	if end < 0 {
		return footer{}, errFooter
	}
	if _, err := file.ReadAt(tail[:], end); err != nil {
		return footer{}, err
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if string(tail[4:]) != magic || length > end {
		return footer{}, errFooter
	}
	for count := int64(firstRead); ; count *= 4 {
		start := make([]byte, min(count, length))
		if _, err := file.ReadAt(start, end-length); err != nil {
			return footer{}, err
		}
		found, ok := decodeFooter(start, wanted)
		if ok && (found.constants != nil || count >= min(length, mostRead)) {
			return found, nil
		}
		if count >= min(length, mostRead) {
			return footer{}, errFooter
		}
	}
}

// decodeFooter leaves constants nil if it needs more of the metadata for them.
func decodeFooter(encoded []byte, wanted []string) (found footer, ok bool) {
	const schemaField, rowsField, groupsField = 2, 3, 4
	t := &thrift{rest: encoded}
	hasSchema, hasRows := false, false
	for id, kind := t.field(0); kind != thriftStop; id, kind = t.field(id) {
		value := t.value(kind)
		switch {
		case t.failed:
		case id == schemaField:
			found.schema, hasSchema = unique.Make(string(value.rest)), true
		case id == rowsField:
			found.rows, hasRows = value.integer(), true
		case id == groupsField:
			found.constants = constantsOf(value, wanted)
		}
		if hasSchema && hasRows && found.constants == nil && !mentions(found.schema.Value(), wanted) {
			found.constants = noConstants
		}
		if hasSchema && hasRows && found.constants != nil {
			break
		}
	}
	return found, hasSchema && hasRows
}

var noConstants = map[string]constant{}

// mentions may err only by saying yes.
func mentions(schema string, names []string) bool {
	folded := sqltext.Fold(schema)
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(folded, name) })
}

// constantsOf finds the columns whose statistics show the same one value, and no NULL, in every row group.
func constantsOf(groups thrift, wanted []string) map[string]constant {
	const (
		groupChunks, chunkMetadata          = 1, 3
		physicalType, path, statistics      = 1, 3, 12
		nullCount, largestValue, leastValue = 3, 5, 6
	)
	constants, agreeing, count := map[string]constant{}, map[string]int{}, 0
	for group := range groups.elements() {
		count++
		for chunk := range group.member(groupChunks).elements() {
			metadata := chunk.member(chunkMetadata)
			names := slices.Collect(metadata.member(path).elements())
			if len(names) != 1 || !slices.Contains(wanted, sqltext.Fold(names[0].text())) {
				continue
			}
			name, stats := sqltext.Fold(names[0].text()), metadata.member(statistics)
			nulls, least, largest := stats.member(nullCount), stats.member(leastValue), stats.member(largestValue)
			value := constant{metadata.member(physicalType).integer(), least.text()}
			isConstant := !nulls.failed && nulls.integer() == 0 && !least.failed && bytes.Equal(least.rest, largest.rest)
			if isConstant && agreeing[name] == count-1 && (count == 1 || constants[name] == value) {
				constants[name], agreeing[name] = value, count
			}
		}
	}
	maps.DeleteFunc(constants, func(name string, _ constant) bool { return agreeing[name] != count })
	return constants
}

// is reports whether the constant, in a column of a type, is surely what a text would be cast to.
func (c constant) is(text, sqlType string) bool {
	const int32Type, int64Type, bytesType = 1, 2, 6
	var number int64
	switch {
	case c.physical == bytesType:
		return sqlType == textType && c.encoded == text
	case c.physical == int32Type && len(c.encoded) == 4:
		number = int64(int32(binary.LittleEndian.Uint32([]byte(c.encoded))))
	case c.physical == int64Type && len(c.encoded) == 8:
		number = int64(binary.LittleEndian.Uint64([]byte(c.encoded)))
	default:
		return false
	}
	if sqlType == "DATE" {
		return time.Unix(0, 0).UTC().AddDate(0, 0, int(number)).Format(time.DateOnly) == text
	}
	parsed, err := strconv.ParseInt(text, 10, 64)
	isInteger := strings.HasSuffix(sqlType, "INT") || strings.HasSuffix(sqlType, "INTEGER")
	return isInteger && err == nil && parsed == number && (number >= 0 || sqlType[0] != 'U')
}
