package outdir

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"example.com/ffcheck/internal/files/disk"
	"example.com/ffcheck/reports"
)

// Sources returns the results files that f is to be made from. A path is one, or a folder that holds some at any depth.
// An earlier report in f is not among those found. The results in f are refused, unless they are all there is: then they must be kept.
func (f Folder) Sources(paths ...string) (files []string, err error) {
	own := filepath.Join(f.Path, resultsFile)
	for _, path := range paths {
		found, err := resultsUnder(path)
		if err != nil {
			return nil, err
		}
		if others := slices.DeleteFunc(slices.Clone(found), func(file string) bool { return disk.Same(file, own) }); len(others) > 0 && isReport(own) {
			found = others
		}
		files = append(files, found...)
	}
	for _, file := range files {
		if disk.Same(file, own) && (len(files) > 1 || isShard(own)) {
			return nil, fmt.Errorf("%s is an input, and would be overwritten: choose another folder for the report", file)
		}
	}
	return files, nil
}

// isReport reports whether a file can be made again from others. A comparison always can.
func isReport(path string) bool {
	r, err := reports.ReadFile(path)
	return err != nil || r.Shard.Count == 0 && (r.Copied || len(r.Runs) > 0)
}

func isShard(path string) bool {
	r, err := reports.ReadFile(path)
	return err == nil && r.Shard.Count > 0
}

func resultsUnder(path string) (files []string, err error) {
	if stat, err := os.Stat(path); err != nil || !stat.IsDir() {
		return []string{path}, err
	}
	// The separator makes the walk enter a folder that is named by a link.
	err = filepath.WalkDir(path+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == resultsFile {
			files = append(files, file)
		}
		return err
	})
	if err == nil && files == nil {
		err = fmt.Errorf("%s holds no %s", path, resultsFile)
	}
	return files, err
}
