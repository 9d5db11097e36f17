package cli

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// repository is the top folder of the project. The paths in this file start there.
var repository = os.DirFS("../..")

var (
	markdownLink = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	// markdownCode matches a fenced block, in which a line that starts with # is no heading.
	markdownCode    = regexp.MustCompile("(?ms)^```.*?^```")
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// droppedFromAnchors matches the characters of a heading that GitHub leaves out of its anchor.
	droppedFromAnchors = regexp.MustCompile(`[^\pL\pN_ -]`)
	// pageMention matches a page of the manual as a comment or a message names it.
	pageMention = regexp.MustCompile(`docs/[\w-]+\.md(#[\w-]+)?`)
)

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	t.Parallel()
	for _, page := range append(manualPages(t), "README.md", "CONTRIBUTING.md") {
		for _, link := range markdownLink.FindAllStringSubmatch(readProse(t, page), -1) {
			target := link[1]
			switch {
			case strings.Contains(target, "://"):
				continue
			case strings.HasPrefix(target, "#"):
				checkLink(t, page, page+target)
			default:
				checkLink(t, page, path.Join(path.Dir(page), target))
			}
		}
	}
}

func TestTheReadmeLinksToEveryPage(t *testing.T) {
	t.Parallel()
	readme := readProse(t, "README.md")
	for _, page := range manualPages(t) {
		if !strings.Contains(readme, "]("+page+")") {
			t.Errorf("README.md has no link to %s", page)
		}
	}
}

func TestEveryPageThatTheCodeNamesExists(t *testing.T) {
	t.Parallel()
	err := fs.WalkDir(repository, ".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(file) != ".go" {
			return err
		}
		code, err := fs.ReadFile(repository, file)
		for _, mention := range pageMention.FindAll(code, -1) {
			checkLink(t, file, string(mention))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := fs.Glob(repository, "docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("found no manual: %v", err)
	}
	return pages
}

// checkLink fails the test unless target, such as "README.md#install", names a file and one of its headings.
func checkLink(t *testing.T, from, target string) {
	t.Helper()
	file, anchor, hasAnchor := strings.Cut(target, "#")
	if _, err := fs.Stat(repository, file); err != nil {
		t.Errorf("%s links to %s, which does not exist", from, file)
		return
	}
	if hasAnchor && !slices.Contains(anchorsOf(t, file), anchor) {
		t.Errorf("%s links to %s, but that page has no such heading", from, target)
	}
}

func anchorsOf(t *testing.T, page string) []string {
	t.Helper()
	var anchors []string
	for _, heading := range markdownHeading.FindAllStringSubmatch(readProse(t, page), -1) {
		words := droppedFromAnchors.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

// readProse returns a page without its fenced blocks of code.
func readProse(t *testing.T, page string) string {
	t.Helper()
	content, err := fs.ReadFile(repository, page)
	if err != nil {
		t.Fatal(err)
	}
	return markdownCode.ReplaceAllString(string(content), "")
}
