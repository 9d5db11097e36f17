package cli

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestShardsPlanAndWriteTheirOwnShare(t *testing.T) {
	t.Parallel()
	s := ingestShell(t)
	s.run("ingest -c - --sink ~/out.json --shard 3/3", 2, "give 0/3 to 2/3")
	s.run("plan -c - --shard 3", 2, "write K/N")
	var all strings.Builder
	for _, shard := range []string{"0/2", "1/2"} {
		all.WriteString(s.run("plan -c - --sink ~/out.json --shard "+shard, 0))
		s.run("ingest -c - --sink ~/out.json --report-to ~/out.txt --log-file ~/out.log --shard "+shard, 0, "shard "+shard+", of a cluster with 2 topics", "out.shard-")
	}
	if plans := all.String(); strings.Count(plans, "write   pay\n") != 1 || strings.Count(plans, "write   bare\n") != 1 {
		t.Errorf("the plans do not have each topic once:\n%s", plans)
	}
	if files, _ := filepath.Glob(filepath.Join(s.dir, "out.shard-[01]-of-2.*")); len(files) != 6 {
		t.Errorf("the shards wrote %q", files)
	}
}
