package page

import (
	"errors"
	"strconv"
	"time"

	"topiclens/model"
	"topiclens/ui/text"
)

// CommandPage is a page whose content a command also gives. `:command` shows and copies that command.
type CommandPage interface {
	// CommandLine returns the arguments after "topiclens", unquoted and without
	// those that name the cluster. An error says why no command gives what is on screen.
	CommandLine() ([]string, error)
}

var errNoCommand = errors.New("no command gives what this page shows")

// commandLineOf returns the arguments of the command behind a page.
func commandLineOf(p Page) ([]string, error) {
	if commandPage, ok := p.(CommandPage); ok {
		return commandPage.CommandLine()
	}
	return nil, errNoCommand
}

// ShowCommand shows and copies the command behind a page. clusterFlags say how to reach the cluster.
func ShowCommand(host Host, current Page, clusterFlags []string) error {
	args, err := commandLineOf(current)
	if err != nil {
		return err
	}
	words := append([]string{"topiclens"}, args...)
	line := text.ShellLine(append(words, clusterFlags...))
	host.Push(newPager(host, "command", "command.sh", line))
	host.Copy("the command", line)
	return nil
}

// selectionFlags returns the flags for a selection's filter, times and partitions. Its size and strategy are left out.
func selectionFlags(selection model.Selection) []string {
	var flags []string
	if selection.Where != "" {
		flags = append(flags, "--where", selection.Where)
	}
	if !selection.Since.IsZero() {
		flags = append(flags, "--since", selection.Since.UTC().Format(time.RFC3339Nano))
	}
	if !selection.Until.IsZero() {
		flags = append(flags, "--until", selection.Until.UTC().Format(time.RFC3339Nano))
	}
	if selection.LastOfKey {
		flags = append(flags, "--latest")
	}
	for _, partition := range selection.Partitions {
		flags = append(flags, "-p", strconv.Itoa(int(partition)))
	}
	return flags
}

// topicCommand returns a command on the topic, with --reveal if personal data is on screen.
func (t *topicContext) topicCommand(name string, flags ...string) []string {
	args := append([]string{name, t.topic}, flags...)
	if t.revealed {
		args = append(args, "--reveal")
	}
	return args
}

// CommandLine implements [CommandPage].
func (p *Topic) CommandLine() ([]string, error) { return commandLineOf(p.currentPage()) }
