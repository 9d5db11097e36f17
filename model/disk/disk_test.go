package disk

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func says(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), ".tmp") {
		t.Errorf("got %v, want %q and no temporary name", err, want)
	}
}

func TestWriteFollowsALinkAndLeavesNothingBeside(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	check(t, os.Symlink("target", link))
	for _, want := range []string{"made", "replaced"} {
		check(t, Write(link, []byte(want), Private))
		if got, err := Read(target); string(got) != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	check(t, os.Mkdir(filepath.Join(dir, "folder"), 0o700))
	says(t, Write(filepath.Join(dir, "folder"), nil, Private), "cannot write")
	if entries, err := os.ReadDir(dir); len(entries) != 3 {
		t.Errorf("the folder holds %v, %v", entries, err)
	}
}

func TestOnlyASharedFileKeepsItsMode(t *testing.T) {
	for access, want := range map[Access]fs.FileMode{Shared: 0o664, Private: 0o600} {
		name := filepath.Join(t.TempDir(), "file")
		check(t, cmp.Or(os.WriteFile(name, nil, 0o600), os.Chmod(name, 0o664), Write(name, nil, access)))
		info, err := os.Stat(name)
		if check(t, err); info.Mode() != want {
			t.Errorf("got %v, want %v", info.Mode(), want)
		}
	}
}

func TestReadRefusesAHugeFileAndAFolder(t *testing.T) {
	name := filepath.Join(t.TempDir(), "file")
	check(t, cmp.Or(os.WriteFile(name, nil, 0o600), os.Truncate(name, MaxBytes+1)))
	_, err := Read(name)
	says(t, err, "larger than 16 MiB")
	_, err = Read(t.TempDir())
	says(t, err, "check the path")
}
