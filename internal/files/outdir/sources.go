package outdir

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/ffcheck/internal/files/disk"
	"example.com/ffcheck/internal/files/results"
	"example.com/ffcheck/reports"
	"example.com/ffcheck/reports/result"
)

// Sources returns the results files that f is to be made from. A path is one, or a folder that holds some at any depth.
// An earlier report of those in f is not among them. Other results in f are refused, unless they are all there is: then they must be kept.
func (f Folder) Sources(paths ...string) (files []string, err error) {
	own, among := filepath.Join(f.Path, resultsFile), false
	for _, path := range paths {
		found, err := f.resultsUnder(path)
		if err != nil {
			return nil, err
		}
		if others := slices.DeleteFunc(slices.Clone(found), func(file string) bool { return disk.Same(file, own) }); len(others) > 0 && len(others) < len(found) {
			found, among = others, true
		}
		files = append(files, found...)
	}
	if among && !isReportOf(own, files) {
		files = append(files, own)
	}
	for _, file := range files {
		if disk.Same(file, own) && (len(files) > 1 || isShard(own)) {
			return nil, fmt.Errorf("%s is an input, and would be overwritten: choose another folder for the report", file)
		}
	}
	return files, nil
}

// isReportOf reports whether a file is a report whose place the sources may take: they have each evaluator that did not pass in it.
func isReportOf(path string, sources []string) bool {
	r, err := reports.ReadFile(path)
	if err != nil {
		return true
	} else if r.Shard.Count > 0 || !r.Copied && len(r.Runs) == 0 {
		return false
	}
	unpassed := slices.DeleteFunc(results.Runs(r), func(run *result.Results) bool { return run.ExitStatus() == 0 })
	for _, source := range sources {
		newer, err := reports.ReadFile(source)
		if err != nil {
			return true // the report will name that error
		}
		for _, run := range results.Runs(newer) {
			unpassed = slices.DeleteFunc(unpassed, func(old *result.Results) bool {
				return old.Command == run.Command && old.Evaluator.Name == run.Evaluator.Name && old.Evaluator.Precision == run.Evaluator.Precision
			})
		}
	}
	return len(unpassed) == 0
}

func isShard(path string) bool {
	r, err := reports.ReadFile(path)
	return err == nil && r.Shard.Count > 0
}

func (f Folder) resultsUnder(path string) (files []string, err error) {
	if stat, err := os.Stat(path); err != nil || !stat.IsDir() {
		return []string{path}, err
	}
	err = f.walk(path, map[string]bool{}, &files)
	if err == nil && files == nil {
		err = fmt.Errorf("%s holds no %s", path, resultsFile)
	}
	return files, err
}

// walk follows links, and enters each folder once, since one such as "latest" may lead to a neighbour.
func (f Folder) walk(dir string, entered map[string]bool, files *[]string) error {
	target, err := filepath.Abs(dir)
	if err == nil {
		target, err = filepath.EvalSymlinks(target)
	}
	if err != nil || entered[target] {
		return err
	}
	entered[target] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		file := filepath.Join(dir, entry.Name())
		if stat, err := os.Stat(file); err == nil && stat.IsDir() {
			if err := f.walk(file, entered, files); err != nil {
				return err
			}
		} else if entry.Name() == resultsFile {
			*files = append(*files, file)
		} else if entry.Name() == results.UnfinishedFile && !disk.Same(dir, f.Path) {
			if _, err := os.Stat(filepath.Join(dir, resultsFile)); err != nil {
				return fmt.Errorf("%s holds no %s, since the run there did not finish", dir, resultsFile)
			}
		}
	}
	return nil
}
