package journal

import "os"

// anonymousFile is a deleted file, as shared memory here cannot change its size.
func anonymousFile() (*os.File, error) {
	file, err := os.CreateTemp("", "muster-journal")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// release has nothing to do: the system takes back a file's pages when it needs them.
func release(*os.File, int64, int64) error { return nil }
