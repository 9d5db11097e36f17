package cli

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/spf13/cobra"

	"topiclens/model/diag"
	"topiclens/ui/config"
	"topiclens/ui/explorer"
	"topiclens/ui/session"
	"topiclens/ui/widget"
)

// explorerFPS is how often in a second a changed frame is written, which is the most that bubbletea allows.
const explorerFPS = 120

// exploreCommand opens the explorer. It is the root command.
type exploreCommand struct {
	*app
	noMouse   bool
	recording exploreRecordingFlags
}

func newExploreCommand(a *app) *cobra.Command {
	c := &exploreCommand{app: a}
	command := &cobra.Command{
		Use:   "topiclens",
		Short: "Explore Kafka from a terminal, and export what you find to DataHub",
		Long: `Explore Kafka from a terminal, and export what you find to DataHub.

With no command, topiclens opens the explorer: on the cluster that the flags give,
or else on the one that was open last. It only reads from that cluster.`,
		Example: `  topiclens --demo
  topiclens -b localhost:9092 -r http://localhost:8081 --sink proposals.json
  topiclens -c recipe.yml`,
		RunE: func(command *cobra.Command, _ []string) error { return c.run(command.Context()) },
	}
	flags := command.Flags()
	flags.BoolVar(&c.noMouse, "no-mouse", false, "do not capture the mouse, so that it can select text")
	c.recording.register(flags)
	return command
}

func (c *exploreCommand) run(ctx context.Context) error {
	if terminalWidth(c.Stdout) == 0 {
		return usagef("the explorer needs a terminal").
			WithHint("for a pipe or a script, use a command such as `topiclens topics`")
	}
	given, err := c.target.given()
	if err != nil {
		return err
	}
	c.tuneForExplorer(ctx)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	options := explorer.Options{
		Directory: c.directory(),
		Theme:     widget.NewTheme(newRenderer(c.Stdout, c.Env, hasUnreadKeys())),
		Now:       c.Now,
		LocalZone: time.Local,
		Config:    c.loader().Clusters(),
		Mouse:     !c.noMouse,
		Terminal:  c.Stdout,
		Browse:    newBrowserOpener(c.Env),
		Suspend:   suspendCommand(),
	}
	switch {
	case c.recording != exploreRecordingFlags{}:
		return c.showRecording(ctx, given, options)
	case c.target.namesCluster():
		options.StartFlags = c.target.shareable()
		if c.target.name() == "" {
			options.Unsaved = &given
		}
		options.Start, err = c.openNamedCluster(ctx, given)
		if err != nil {
			return err
		}
	default:
		options.Last = c.loader().LastCluster()
	}
	return c.show(ctx, options)
}

// openNamedCluster opens the cluster that the flags name. The explorer closes it.
func (c *exploreCommand) openNamedCluster(ctx context.Context, given config.Cluster) (*session.Session, error) {
	directory := c.directory()
	target, err := directory.Load(ctx, session.Request{Name: c.target.name(), Flags: given, DemoTraffic: true})
	if err != nil {
		return nil, err
	}
	return directory.Explore(ctx, target, given)
}

// showRecording shows the explorer on a recording that is being made or replayed.
func (c *exploreCommand) showRecording(ctx context.Context, given config.Cluster, options explorer.Options) error {
	finish, err := c.openRecording(ctx, &c.recording, given, &options)
	if err != nil {
		return err
	}
	showErr := c.show(ctx, options)
	finishErr := finish()
	return diag.First(showErr, finishErr)
}

// show gives the terminal to the explorer, until the user quits or the context ends.
func (c *exploreCommand) show(ctx context.Context, options explorer.Options) error {
	screen := explorer.New(ctx, options)
	defer screen.Close()

	programOptions := []tea.ProgramOption{
		tea.WithContext(ctx),
		tea.WithOutput(c.Stdout),
		tea.WithAltScreen(),
		tea.WithFPS(explorerFPS),
		// Main handles the signals, and ends the context.
		tea.WithoutSignalHandler(),
	}
	if options.Mouse {
		programOptions = append(programOptions, tea.WithMouseCellMotion())
	}
	program := tea.NewProgram(unwrapped{screen}, programOptions...)
	signalCtx, stopListening := context.WithCancel(ctx)
	defer stopListening()
	go suspendOnSignal(signalCtx, program)

	_, err := program.Run()
	return diag.First(ctx.Err(), err)
}
