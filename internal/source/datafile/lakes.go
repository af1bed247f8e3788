package datafile

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// lakes holds the format of each folder that is a table with a log, such as a Delta Lake
// table. Only the log says which rows of its Parquet files are current.
type lakes map[string]string

const iceberg = "an Iceberg"

// logFolders mark the folder that holds them as a lake.
var logFolders = map[string]string{deltaLog: "a Delta Lake", ".hoodie": "a Hudi"}

// icebergMetadata matches the specification's two names for a version of a table, v<V> and <V>-<uuid>, also compressed.
var icebergMetadata = regexp.MustCompile(`^(v\d+|\d+-[0-9a-fA-F-]+)(\.gz)?\.metadata\.json(\.gz)?$`)

func isIcebergMetadata(path string) bool {
	return filepath.Base(filepath.Dir(path)) == "metadata" && icebergMetadata.MatchString(filepath.Base(path))
}

// withIceberg adds the Iceberg tables whose metadata is among the files.
func (l lakes) withIceberg(root string, files []*file) lakes {
	all := lakes{}
	maps.Copy(all, l)
	for _, f := range files {
		if f.format == jsonFormat && isIcebergMetadata(f.path) && len(filepath.Dir(f.path)) > len(root) {
			all[filepath.Dir(filepath.Dir(f.path))] = iceberg
		}
	}
	return all
}

// holding returns the folder of the lake that a file belongs to, if any, and why that is refused.
func (l lakes) holding(root string, f *file) (folder string, refusal error) {
	if len(l) == 0 || (f.format != parquetFormat && !isIcebergMetadata(f.path)) {
		return "", nil
	}
	for folder = f.path; len(folder) > len(root); {
		folder = filepath.Dir(folder)
		if l[folder] != "" {
			return folder, fmt.Errorf("it belongs to %s table, whose files also hold deleted rows; export the table as plain Parquet", l[folder])
		}
	}
	return "", nil
}

func isPartition(folder string) bool { return strings.Index(filepath.Base(folder), "=") > 0 }

// lakeAround returns the format of the lake of which a folder is a partition, or the data folder.
func (s *Scanner) lakeAround(folder string) string {
	for isPartition(folder) {
		folder = filepath.Dir(folder)
	}
	for name, format := range logFolders {
		if info, err := os.Stat(filepath.Join(folder, name)); err == nil && info.IsDir() {
			return format
		}
	}
	metadata := filepath.Join(filepath.Dir(folder), "metadata")
	if info, err := os.Stat(metadata); err != nil || !info.IsDir() || filepath.Base(folder) != "data" {
		return ""
	}
	// A confined worker may not list it, and goes by what its first scan saw.
	if entries, err := s.list(metadata); err == nil {
		s.icebergBeside[metadata] = slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return icebergMetadata.MatchString(e.Name()) })
	}
	if s.icebergBeside[metadata] {
		return iceberg
	}
	return ""
}
