package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"topiclens/kafka/kafkatest"
)

func TestTheCommandsOfTheFirstPagesRunOnTheDemo(t *testing.T) {
	t.Parallel()
	s := newShell(t, kafkatest.Demo(t))
	// The demo of the tests leaves these topics out.
	s.check(s.AddUnlocks(t.Context(), kafkatest.Now))
	s.check(s.AddDocks(t.Context(), kafkatest.Now))
	for _, page := range []string{"getting-started.md", "questions.md"} {
		content, err := os.ReadFile(filepath.Join("..", "..", "docs", page))
		s.check(err)

		commands := 0
		for line := range strings.Lines(string(content)) {
			command, isCommand := strings.CutPrefix(line, "    topiclens --demo ")
			if isCommand {
				s.run(strings.Replace(command, "--save ", "--save ~/", 1), exitOK)
				commands++
			}
		}
		if commands == 0 {
			t.Errorf("%s has no command", page)
		}
	}
}

var (
	// shownCommand captures the arguments of a command in an indented block, up to a pipe, a redirection or a comment.
	shownCommand = regexp.MustCompile(`(?m)^    (?:\$ )?topiclens ((?:'[^']*'|[^'|>#\n])*)`)
	// shownArgument matches one argument, which may be in single quotes.
	shownArgument = regexp.MustCompile(`'[^']*'|\S+`)
)

func TestEveryCommandInTheManualHasTheFlagsThatItIsGiven(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob("../../docs/*.md") // The pattern is valid.
	commands := 0
	for _, page := range append(pages, "../../README.md") {
		content, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range shownCommand.FindAllStringSubmatch(string(content), -1) {
			commands++
			if err := parseCommandLine(match[1]); err != nil {
				t.Errorf("%s: topiclens %s: %v", page, match[1], err)
			}
		}
	}
	if commands == 0 {
		t.Error("the manual has no command")
	}
}

// parseCommandLine checks the command, the flags and the number of arguments, and runs nothing.
func parseCommandLine(line string) error {
	command, args, err := newRootCommand(&app{}).Find(shownArgument.FindAllString(line, -1))
	if err != nil {
		return err
	}
	if err := command.ParseFlags(args); err != nil {
		return err
	}
	return command.ValidateArgs(command.Flags().Args())
}
