package engine

// SourceChanged is the failure of a call whose answer could mix two versions of a file.
func SourceChanged(path string) *Error {
	return Errorf(IOException, "%s changed while it was being read, so the call was stopped.", path).
		WithHint("Try again when the other program has finished writing it.")
}
