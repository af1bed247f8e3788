// Package filehook stands between DuckDB and the system's calls on files. Through
// it a confined worker borrows from the server the files that it may not open.
package filehook
