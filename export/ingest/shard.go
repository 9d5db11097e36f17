package ingest

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"topiclens/export/aspect"
	"topiclens/export/state"
	"topiclens/kafka/recording/s3"
	"topiclens/model/recipe"
)

// AsShard makes a run one shard. It gives the run's id and the files that it
// writes the shard's suffix, since all shards have one recipe and may have one disk.
func AsShard(shard state.Shard, r *recipe.Recipe, options *Options) {
	if shard.Whole() {
		return
	}
	options.shard = shard
	r.RunID = cmp.Or(r.RunID, newRunID(options.Now(), options.Seed)) + shard.Suffix()
	if r.FailureLog.File == nil {
		r.FailureLog.File = &recipe.FileSink{Filename: defaultFailureLog}
	}
	files := []*recipe.FileSink{r.Sink.File, r.FailureLog.File}
	for i := range r.Reporting {
		reporter := &r.Reporting[i]
		reporter.Filename, files = ShardFile(shard, reporter.Filename), append(files, reporter.Sink.File)
	}
	for _, file := range files {
		if file != nil {
			file.Filename = ShardFile(shard, file.Filename)
		}
	}
	r.Recording.OutputPath = ShardFile(shard, r.Recording.OutputPath)
	if options.ReportTo != ReportToDataHub {
		options.ReportTo = ShardFile(shard, options.ReportTo)
	}
}

// ShardFile is where a shard writes in place of name. A folder, a pipe or a device stays as it is.
func ShardFile(shard state.Shard, name string) string {
	info, err := os.Stat(name)
	switch {
	case name == "", os.IsPathSeparator(name[len(name)-1]), err == nil && !info.Mode().IsRegular():
	case s3.IsURL(name) && !strings.HasSuffix(name, ".zip"):
	case slices.Contains([]string{"/dev", "/dev/fd"}, filepath.Dir(name)): // /dev/stdout may lead to a plain file
	default:
		return shard.File(name)
	}
	return name
}

// owns reports whether a topic or subject is this shard's, and if not, notes that it exists.
func (p *pipeline) owns(name string, chosen *selection) bool {
	urn := aspect.DatasetURN(&p.recipe.Source, name)
	own := p.report.Shard.Owns(urn)
	if !own {
		chosen.others = append(chosen.others, urn)
	}
	return own
}
