package worktree

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"
)

// report takes git's account of a change: a list of files, an empty record, and then the patch.
// One command writes them all, so they agree even while an agent is editing.
type report struct {
	withPatch bool
	patch     cappedBuffer

	list   []byte
	listed bool
	// restored are files that git lists, though they are as they were.
	restored []string
}

func (r *report) options() []string {
	options := []string{"-z", "--find-renames", "--raw", "--numstat"}
	if r.withPatch {
		return append(options, "--patch")
	}
	return options
}

func (r *report) Write(p []byte) (int, error) {
	if r.listed {
		return r.patch.Write(p)
	}
	seen := max(len(r.list)-1, 0)
	r.list = append(r.list, p...)
	if at := bytes.Index(r.list[seen:], []byte{0, 0}); at >= 0 {
		_, _ = r.patch.Write(r.list[seen+at+2:]) // It takes anything.
		r.list, r.listed = r.list[:seen+at+1], true
	}
	return len(p), nil
}

// listedFile is a file in a report.
type listedFile struct {
	FileStat
	// oldBlob is set if git has not hashed the file, so that it may still be this.
	oldBlob string
}

func (r *report) files() (files []listedFile) {
	rest := string(r.list)
	next := func() (field string) {
		field, rest, _ = strings.Cut(rest, "\x00")
		return field
	}
	known := map[string]listedFile{}
	for strings.HasPrefix(rest, ":") { // ":MODE MODE ID ID STATUS", then a path, or two for a rename
		words, path := strings.Fields(next()[1:]), next()
		if len(words) != 5 {
			continue
		}
		file := listedFile{FileStat: FileStat{Status: words[4][:1]}}
		if file.Status == "R" {
			path = next()
		} else if words[0] == words[1] && strings.Trim(words[3], "0") == "" {
			file.oldBlob = words[2]
		}
		known[path] = file
	}
	for rest != "" { // "ADDED\tDELETED\tPATH", or no path and then two
		added, counts, _ := strings.Cut(next(), "\t")
		deleted, path, _ := strings.Cut(counts, "\t")
		var oldPath string
		if path == "" {
			oldPath, path = next(), next()
		}
		file := known[path]
		file.Path, file.OldPath, file.Binary = path, oldPath, added == "-"
		file.Added, _ = strconv.Atoi(added) // A binary file has no counts.
		file.Deleted, _ = strconv.Atoi(deleted)
		files = append(files, file)
	}
	return files
}

// dropRestored finds the binary files that were changed and then changed back. git lists them
// but gives them no patch, which would put every later file beside another's lines.
func (r *report) dropRestored(ctx context.Context, git Git) error {
	doubtful := slices.DeleteFunc(r.files(), func(f listedFile) bool { return !f.Binary || f.oldBlob == "" })
	for batch := range slices.Chunk(doubtful, 100) {
		args := []string{"hash-object", "--"}
		for _, file := range batch {
			args = append(args, file.Path)
		}
		out, err := git.Run(ctx, args...)
		if err != nil {
			return err
		}
		for i, blob := range splitLines(out) {
			if blob == batch[i].oldBlob {
				r.restored = append(r.restored, batch[i].Path)
			}
		}
	}
	return nil
}

func (r *report) diff() Diff {
	text := r.patch.data.Bytes()
	diff := Diff{Patch: string(text[:bytes.LastIndexByte(text, '\n')+1]), Truncated: r.patch.dropped}
	for _, file := range r.files() {
		if !slices.Contains(r.restored, file.Path) {
			diff.Files = append(diff.Files, file.FileStat)
		}
	}
	return diff
}
