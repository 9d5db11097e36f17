package page

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"topiclens/model/disk"
	"topiclens/ui/widget"
)

// askFile asks for a file name, and asks again before one that exists is replaced.
func askFile(host Host, label, suggestion string, use func(name string)) {
	host.Ask(Prompt{Label: label, Value: suggestion, Accept: func(name string) error {
		if name = strings.TrimSpace(name); name == "" {
			return errors.New("type a file name")
		}
		beforeReplacing(host, inHome(name), use)
		return nil
	}})
}

// beforeReplacing calls use at once if there is no such file, and else when the user agrees.
func beforeReplacing(host Host, name string, use func(name string)) {
	host.Go(func() func() {
		if _, err := os.Lstat(name); err != nil {
			return func() { use(name) }
		}
		return func() { Confirm(host, "replace "+name+"?", func() { use(name) }) }
	})
}

// inHome expands the tilde that a shell would have.
func inHome(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		home, _ := os.UserHomeDir() // without one, using the file reports its path
		return filepath.Join(home, rest)
	}
	return name
}

// Confirm asks a question whose answer is yes or no.
func Confirm(host Host, question string, yes func()) {
	host.Ask(Prompt{Label: question, Help: "type y and enter", Accept: func(answer string) error {
		if strings.HasPrefix(strings.ToLower(answer), "y") {
			yes()
		}
		return nil
	}})
}

// saveAction writes what a page shows to a file that only the user can read, since it may hold records.
func saveAction(host Host, what, suggestion string, content func() ([]byte, error)) Action {
	return Action{KeySave, "", func() {
		data, err := content()
		if err != nil {
			host.Say(widget.Text(widget.Bad, err.Error()))
			return
		}
		askFile(host, "save "+what+" as", fileName(suggestion), func(name string) { save(host, what, name, data) })
	}}
}

func save(host Host, what, name string, data []byte) {
	host.Go(func() func() {
		message := widget.Textf(widget.Good, "%s saved as %s", what, name)
		if err := disk.Write(name, data, disk.Private); err != nil {
			message = widget.Text(widget.Bad, err.Error())
		}
		return func() { host.Say(message) }
	})
}

// fileName keeps a name from a cluster from leading to another folder.
func fileName(name string) string {
	return strings.Map(func(r rune) rune { return when(strings.ContainsRune(`/\:~`, r) || r < ' ', '_', r) }, name)
}
