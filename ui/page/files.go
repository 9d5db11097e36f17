package page

import (
	"context"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"topiclens/model"
	"topiclens/model/disk"
	"topiclens/ui/table"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// Confirm asks a question, and calls onYes if the answer starts with y.
func Confirm(host Host, question string, onYes func()) {
	host.Ask(Prompt{Label: question, Help: "type y and enter", OnAccept: func(answer string) error {
		if strings.HasPrefix(strings.ToLower(answer), "y") {
			onYes()
		}
		return nil
	}})
}

// askForFile asks for the name of a file to write, and asks again before one that exists is replaced.
func askForFile(host Host, label, suggestion string, use func(name string)) {
	host.Ask(Prompt{Label: label, Suggestion: suggestion, OnAccept: func(typed string) error {
		name, err := typedFileName(typed, suggestion)
		if err != nil {
			return err
		}
		confirmReplacing(host, name, func() { use(name) })
		return nil
	}})
}

// typedFileName returns the file that the user means by what was typed.
// An extension alone, such as ".csv", takes the place of the suggestion's own.
func typedFileName(typed, suggestion string) (string, error) {
	name := expandHome(strings.TrimSpace(typed))
	switch name {
	case "":
		return "", errors.New("type a file name")
	case filepath.Ext(name):
		return strings.TrimSuffix(suggestion, filepath.Ext(suggestion)) + name, nil
	default:
		return name, nil
	}
}

// confirmReplacing calls proceed if there is no such file, or once the user has agreed to replace it.
func confirmReplacing(host Host, name string, proceed func()) {
	host.Go(func() func() {
		if _, err := os.Lstat(name); err != nil {
			return proceed
		}
		return func() { Confirm(host, "replace "+name+"?", proceed) }
	})
}

// expandHome replaces a leading ~/ with the home folder, as a shell would.
func expandHome(name string) string {
	rest, inHome := strings.CutPrefix(name, "~/")
	if !inHome {
		return name
	}
	// Without a home the path is relative, and any error in using it shows that.
	home, _ := os.UserHomeDir()
	return filepath.Join(home, rest)
}

// saveAction returns the key that writes what a page shows to a file. what names the content for the user.
func saveAction(host Host, what, suggestion string, content func() ([]byte, error)) Action {
	return Action{Key: KeySave, Run: func() {
		data, err := content()
		if err != nil {
			host.Notify(bad(err.Error()))
			return
		}
		askForFile(host, "save "+what+" as", safeFileName(suggestion), func(name string) {
			saveFile(host, what, name, data)
		})
	}}
}

// document is what a page with a table writes in place of it, for some extensions.
type document struct {
	// what names the content for the user.
	what       string
	extensions []string
	content    func() ([]byte, error)
}

func (d document) save(host Host, name string) {
	data, err := d.content()
	if err != nil {
		host.Notify(bad(err.Error()))
		return
	}
	saveFile(host, d.what, name, data)
}

// savedTable says how a page saves its table.
type savedTable struct {
	// what names the rows for the user, as in "groups". suggestion is the name of the file to start with.
	what       string
	suggestion string
	// snapshot returns the rows as they are now. It is called on the UI's goroutine. The
	// table is written in the background, so its rows must not read anything that the page changes.
	snapshot func() *table.Table
	// prepare is used in place of snapshot if the table takes time to make. It is called
	// on the UI's goroutine too, and the function that it returns is called in the background.
	prepare func() makeTable
	// records is used in place of snapshot by a page of records. The same holds for it.
	records func() iter.Seq[*model.View]
	// scope, if set, says which rows are saved, where the user might expect others.
	scope    string
	document document
	// waitFor, if set, is the page itself. The file is then written once that has stopped loading.
	waitFor LoadingPage
	// failure, if set, is asked at that time why the rows cannot be saved. It returns nil if they can.
	failure func() error
}

// makeTable returns a table to save. It may wait for the cluster.
type makeTable func(context.Context) *table.Table

// help lists the extensions that the page takes.
func (s savedTable) help() string {
	// Of records, the document is only another way to write one of a table's formats.
	if s.document.content == nil || s.records != nil {
		return table.Extensions
	}
	return table.Extensions + "; " + s.document.extensions[0] + " for " + s.document.what
}

// saveFunc writes a table to a file. It returns the number of rows, and the table's notes.
type saveFunc func(ctx context.Context, name string) (rows int64, notes []string, err error)

// capture takes the rows from the page, and returns the function that writes them.
func (s savedTable) capture() saveFunc {
	if s.records != nil {
		records := s.records()
		return func(ctx context.Context, name string) (int64, []string, error) {
			collected := table.NewRecords()
			defer collected.Close()
			for record := range records {
				if err := collected.Add("", record); err != nil {
					return 0, nil, err
				}
			}
			return savePrivately(ctx, collected.Table(), name)
		}
	}
	if s.prepare != nil {
		makeRows := s.prepare()
		return func(ctx context.Context, name string) (int64, []string, error) {
			return savePrivately(ctx, makeRows(ctx), name)
		}
	}
	rows := s.snapshot()
	return func(ctx context.Context, name string) (int64, []string, error) { return savePrivately(ctx, rows, name) }
}

func savePrivately(ctx context.Context, rows *table.Table, name string) (int64, []string, error) {
	count, err := rows.Save(ctx, name, disk.Private)
	return count, rows.Notes, err
}

// saveTableAction returns the key that writes a page's table to a file, in the format of the file's extension.
func saveTableAction(host Host, saved savedTable) Action {
	suggestion := safeFileName(saved.suggestion)
	accept := func(typed string) error {
		name, err := typedFileName(typed, suggestion)
		if err != nil {
			return err
		}
		isDocument := slices.Contains(saved.document.extensions, strings.ToLower(filepath.Ext(name)))
		if _, err := table.FormatOf(name); err != nil && !isDocument {
			return errors.New("end the name in " + saved.help())
		}
		save := func() { saveTable(host, saved.what, name, saved.capture()) }
		if isDocument {
			save = func() { saved.document.save(host, name) }
		}
		confirmReplacing(host, name, func() { saved.whenReady(host, save) })
		return nil
	}
	return Action{Key: KeySave, Run: func() {
		host.Ask(Prompt{
			Label:      "save " + saved.what + " as",
			Suggestion: suggestion,
			Help:       text.Join(" · ", saved.scope, saved.help()),
			OnAccept:   accept,
		})
	}}
}

// whenReady calls save once the page has all its rows, so that no file holds a part of a result, or an earlier one.
func (s savedTable) whenReady(host Host, save func()) {
	if s.waitFor == nil {
		save()
		return
	}
	if s.waitFor.Loading() {
		host.Notify(dim("the file is written when the scan ends"))
	}
	saveUnlessFailed := func() {
		if s.failure != nil && s.failure() != nil {
			host.Notify(bad("not saved: " + text.Cause(s.failure())))
			return
		}
		save()
	}
	ifClosed := func() { host.Notify(warn("not saved: the page was closed before its scan ended")) }
	host.WhenLoaded(s.waitFor, saveUnlessFailed, ifClosed)
}

// saveTable is saveFile for a table.
func saveTable(host Host, what, name string, save saveFunc) {
	host.Go(func() func() {
		// Leaving the page does not cancel this: the user has asked for the file.
		count, notes, err := save(context.Background(), name)
		message := spaced(
			widget.Textf(widget.Good, "%s saved as %s", what, name),
			dim(text.Plural(count, "row")),
			widget.Text(widget.Warn, strings.Join(notes, "; ")),
		)
		if err != nil {
			message = bad(err.Error())
		}
		return func() { host.Notify(message) }
	})
}

// saveFile writes a file that only the user can read, because it may hold records.
func saveFile(host Host, what, name string, data []byte) {
	host.Go(func() func() {
		message := widget.Textf(widget.Good, "%s saved as %s", what, name)
		if err := disk.Write(name, data, disk.Private); err != nil {
			message = bad(err.Error())
		}
		return func() { host.Notify(message) }
	})
}

// safeFileName replaces the characters with which a name from a cluster could lead to another folder.
func safeFileName(name string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune(`/\:~`, r) {
			return '_'
		}
		return r
	}, name)
}
