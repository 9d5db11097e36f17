package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"topiclens/kafka/recording"
	"topiclens/kafka/recording/archive"
	"topiclens/kafka/recording/s3"
	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/ui/text"
)

const (
	passwordVariable = "DATAHUB_RECORDING_PASSWORD"
	passwordHelp     = "the recording's `PASSWORD`; " + passwordVariable + " keeps it out of the process list"
)

// recordingCommand looks into an archive. Its subcommands are those of `datahub recording`.
type recordingCommand struct {
	*app
	password string

	// asJSON is a flag of info, and the others are those of extract.
	asJSON   bool
	folder   string
	verify   bool
	noVerify bool
}

func newRecordingCommand(a *app) *cobra.Command {
	c := &recordingCommand{app: a}
	subcommand := func(use, short string, run func(ctx context.Context, name string) error) *cobra.Command {
		return &cobra.Command{
			Use:   use,
			Short: short,
			Args:  oneArgument("ARCHIVE"),
			RunE:  func(command *cobra.Command, args []string) error { return run(command.Context(), args[0]) },
		}
	}

	info := subcommand("info ARCHIVE", "Describe a recording", c.info)
	info.Flags().BoolVar(&c.asJSON, "json", false, "print JSON")

	list := subcommand("list ARCHIVE", "List a recording's members", c.list)

	extract := subcommand("extract ARCHIVE -o DIR", "Decrypt a recording into a folder", c.extract)
	extract.Flags().StringVarP(&c.folder, "output-dir", "o", "", "decrypt into this `DIR`")
	extract.Flags().BoolVar(&c.verify, "verify", true, "warn of a member that does not match its checksum")
	extract.Flags().BoolVar(&c.noVerify, "no-verify", false, "cancel --verify")

	command := family("recording", "Look into a recording of topiclens or DataHub, in a file or on S3",
		info, list, extract)
	command.PersistentFlags().StringVar(&c.password, "password", "", passwordHelp)
	return command
}

func (c *recordingCommand) info(ctx context.Context, name string) error {
	opened, err := c.openArchive(ctx, name, c.password)
	if err != nil {
		return err
	}
	if c.asJSON {
		return printJSON(c.Stdout, opened.Manifest.Info())
	}
	return c.printLines(describeRecording(&opened.Manifest))
}

func (c *recordingCommand) list(ctx context.Context, name string) error {
	opened, err := c.openArchive(ctx, name, c.password)
	if err != nil {
		return err
	}
	return c.printLines(opened.Names())
}

func (c *recordingCommand) extract(ctx context.Context, name string) error {
	if c.folder == "" {
		return usagef("extract needs a folder").WithHint("give -o DIR")
	}
	opened, err := c.openArchive(ctx, name, c.password)
	if err != nil {
		return err
	}

	mismatches, err := opened.Extract(ctx, c.folder)
	if c.verify && !c.noVerify {
		for _, mismatch := range mismatches {
			c.warn(mismatch.Error())
		}
	}
	if err != nil {
		return err
	}
	c.say("%s written to %s, unencrypted", text.Plural(len(opened.Names()), "file"), c.folder)
	return nil
}

func (c *recordingCommand) printLines(lines []string) error {
	for _, line := range lines {
		if _, err := fmt.Fprintln(c.Stdout, text.Safe(line)); err != nil {
			return err
		}
	}
	return nil
}

// describeRecording returns the lines of `recording info`.
func describeRecording(manifest *archive.Manifest) []string {
	var lines []string
	// An empty value adds no line. Of several lines, only the first gets the label.
	add := func(label, value string) {
		for line := range strings.Lines(value) {
			lines = append(lines, fmt.Sprintf("%-12s%s", label, strings.TrimRight(line, "\r\n")))
			label = ""
		}
	}
	addOptional := func(label string, value *string) {
		if value != nil {
			add(label, *value)
		}
	}

	add("run", manifest.RunID)
	addOptional("source", manifest.SourceType)
	addOptional("sink", manifest.SinkType)
	add("started", manifest.StartTime)
	add("written", manifest.CreatedAt)
	add("format", manifest.FormatVersion)
	addOptional("DataHub", manifest.DataHubVersion)
	add("files", text.Count(len(manifest.Checksums)))

	metadata, err := recording.MetadataOf(manifest)
	if err != nil {
		add("no replay", err.Error())
	} else {
		add("topiclens", metadata.Version)
		add("holds", describeContents(metadata))
		add("secrets", describeSecrets(metadata))
	}

	if exception := manifest.Exception; exception != nil {
		add("ended in", exception.Type+": "+exception.Message)
		add("traceback", exception.Traceback)
	}
	return lines
}

func describeContents(metadata recording.Metadata) string {
	if metadata.Exploration {
		return "an exploration: " + describeCounts(metadata.Counts)
	}
	return "a run: " + describeCounts(metadata.Counts)
}

func describeSecrets(metadata recording.Metadata) string {
	if metadata.Redacted {
		return "redacted"
	}
	return "NOT redacted"
}

// describeCounts says how much a recording holds, such as "14 topics, 550 records, 31 HTTP exchanges".
func describeCounts(counts recording.Counts) string {
	parts := []string{
		text.Plural(counts.Topics, "topic"),
		text.Plural(counts.Records, "record"),
		text.Plural(counts.HTTP, "HTTP exchange"),
	}
	if counts.PlugIn > 0 {
		parts = append(parts, text.Plural(counts.PlugIn, "plug-in answer"))
	}
	if counts.Files > 0 {
		parts = append(parts, text.Plural(counts.Files, "local file"))
	}
	return strings.Join(parts, ", ")
}

// recordingPassword returns the flag's password, or else the environment's, or else the recipe's.
func (a *app) recordingPassword(flagName, fromFlag string, fromRecipe model.Secret) (model.Secret, error) {
	fromOwnVariable, _ := a.Env(passwordVariable)
	fromAdminVariable, _ := a.Env("ADMIN_PASSWORD")
	password := cmp.Or(fromFlag, fromOwnVariable, fromAdminVariable, fromRecipe.Reveal())
	if password == "" {
		return "", diag.New(diag.Invalid, "no password for the recording").
			WithHintf("set %s, or give %s", passwordVariable, flagName)
	}
	return model.Secret(password), nil
}

// openArchive opens a file or an s3:// address, until the command ends. passwordFlag is the value of --password.
func (a *app) openArchive(ctx context.Context, name, passwordFlag string) (*archive.Reader, error) {
	password, err := a.recordingPassword("--password", passwordFlag, "")
	if err != nil {
		return nil, err
	}
	path := name
	if s3.IsURL(name) {
		path, err = a.download(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", name, err)
		}
	}
	opened, err := archive.Open(path, password)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	a.onExit(opened.Close)
	return opened, nil
}

// download copies an object from S3 to a temporary file, and returns the file's name.
func (a *app) download(ctx context.Context, address string) (string, error) {
	file, err := a.temporaryFile()
	if err != nil {
		return "", err
	}
	downloadErr := s3.Download(ctx, address, file)
	closeErr := file.Close()
	return file.Name(), diag.First(downloadErr, closeErr)
}
