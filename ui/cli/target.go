package cli

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"topiclens/model"
	"topiclens/model/recipe"
	"topiclens/model/secret"
	"topiclens/profile/source"
	"topiclens/ui/config"
	"topiclens/ui/session"
)

// targetFlags are the global flags, which say which cluster a command works on.
type targetFlags struct {
	demo bool
	// cluster is the name of a saved cluster.
	cluster string
	config.Cluster
	// settings holds each -X as it was typed.
	settings []string
}

func (f *targetFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&f.demo, "demo", false, "use a built-in cluster with sample data")
	flags.StringVar(&f.cluster, "cluster", "", "use the saved cluster of this `NAME`")
	flags.StringVarP(&f.Recipe, "config", "c", "", "take the connection and settings from a DataHub `RECIPE`")
	flags.StringVarP(&f.Bootstrap, "bootstrap", "b", "", "the brokers, as a comma-separated list of `HOST:PORT`")
	flags.StringVarP(&f.Registry, "registry", "r", "", "the Schema Registry's `URL`")
	flags.StringVarP(&f.Properties, "properties", "F", "", "read client properties from a Java or kcat `FILE`")
	flags.StringArrayVarP(&f.settings, "property", "X", nil, "set a client property, as `KEY=VALUE`")
	flags.StringVar(&f.MaxRate, "max-rate", "", "fetch records no faster than this `RATE`, such as 5MB/s")
	flags.StringVar(&f.Sink, "sink", "", "export to this `FILE` or DataHub URL")
}

// given returns the cluster as the flags alone describe it.
func (f *targetFlags) given() (config.Cluster, error) {
	cluster := f.Cluster
	for _, setting := range f.settings {
		key, value, ok := strings.Cut(setting, "=")
		if !ok || key == "" {
			// The message leaves the setting out, because it may be a password.
			return cluster, usagef("-X takes KEY=VALUE")
		}
		if cluster.Settings == nil {
			cluster.Settings = recipe.Properties{}
		}
		cluster.Settings[key] = model.Secret(value)
	}

	// A saved cluster may take its rate from a variable, which is checked when it is read.
	isLiteralRate := f.MaxRate != "" && !strings.Contains(f.MaxRate, "${")
	if _, err := model.ParseByteRate(f.MaxRate); err != nil && isLiteralRate {
		return cluster, usagef("--max-rate: %s", err)
	}

	hasConnection := f.cluster != "" || f.Bootstrap != "" || f.Registry != "" || f.Properties != "" ||
		len(f.settings) > 0
	if f.demo && hasConnection {
		return cluster, usagef("--demo brings its own cluster, so it does not go with --cluster, -b, -r, -F or -X")
	}
	return cluster, nil
}

// shareable returns the flags that say where the cluster is, for a command
// line that may be pasted anywhere. Credentials are replaced by a mask.
func (f *targetFlags) shareable() []string {
	var flags []string
	add := func(flag, value string) {
		if value != "" {
			flags = append(flags, flag, urlCredentials.ReplaceAllString(value, "://"+model.Mask+"@"))
		}
	}
	if f.demo {
		flags = append(flags, "--demo")
	}
	add("--cluster", f.cluster)
	add("-c", f.Recipe)
	add("-b", f.Bootstrap)
	add("-r", f.Registry)
	add("-F", f.Properties)
	add("--max-rate", f.MaxRate)
	for _, setting := range f.settings {
		if key, _, _ := strings.Cut(setting, "="); secret.IsCredential(key) {
			setting = key + "=" + model.Mask
		}
		add("-X", setting)
	}
	return flags
}

// urlCredentials matches the user and the password in a URL.
var urlCredentials = regexp.MustCompile(`://[^/]*@`)

// name returns the name of the demo or of the saved cluster, or "" if the flags give neither.
func (f *targetFlags) name() string {
	if f.demo {
		return config.Demo
	}
	return f.cluster
}

// namesCluster reports whether the flags say where the brokers are.
func (f *targetFlags) namesCluster() bool {
	setsBootstrap := slices.ContainsFunc(f.settings, func(setting string) bool {
		return strings.Contains(setting, "bootstrap.servers=")
	})
	return f.name() != "" || f.Recipe != "" || f.Bootstrap != "" || f.Properties != "" || setsBootstrap
}

var errNoCluster error = usagef("no cluster").WithHint("give -b HOST:PORT, -c RECIPE or --cluster NAME, or try --demo")

// loader returns a loader that reads this process's files and environment.
func (a *app) loader() session.Loader {
	return session.Loader{Env: a.Env, Now: a.Process.Now, ReadRecipe: a.readRecipe}
}

// source returns a live source, whose plug-ins and throttling brokers are heard on stderr.
func (a *app) source() source.Source {
	return source.Source{PluginOutput: a.Stderr, Pacer: a.pacer, OnThrottle: a.noteThrottle}
}

// sessionOptions returns the options of a live session that a person uses.
func (a *app) sessionOptions() session.Options {
	return session.Options{
		Source:  a.source(),
		Now:     a.Process.Now,
		Seed:    a.Seed,
		Version: version(),
		Store:   a.loader().Store(),
	}
}

// directory returns the user's saved clusters.
func (a *app) directory() session.Directory {
	options := a.sessionOptions()
	options.Source.OnThrottle = nil // The explorer may have the screen.
	return session.Directory{Loader: a.loader(), Options: options, Sink: a.target.Sink, MaxRate: a.target.MaxRate}
}

// request returns the cluster that the flags name. If they name none, it is the one that was open last.
func (a *app) request() (session.Request, error) {
	given, err := a.target.given()
	if err != nil {
		return session.Request{}, err
	}
	if a.target.namesCluster() {
		return session.Request{Name: a.target.name(), Flags: given}, nil
	}

	last := a.loader().LastCluster()
	if last == "" {
		return session.Request{}, errNoCluster
	}
	a.say("using cluster %s", last)
	return session.Request{Name: last, Flags: given}, nil
}

// recipe returns the settings for a command that leaves the connecting to a run. With --demo it starts the demo.
func (a *app) recipe(ctx context.Context) (*recipe.Recipe, error) {
	request, err := a.request()
	if err != nil {
		return nil, err
	}
	target, err := a.loader().Load(ctx, request)
	if err != nil {
		return nil, err
	}
	a.onExit(target.Close)
	return target.Recipe, nil
}

// openOptions say what a reading command needs of its session, beyond the engine.
type openOptions struct {
	// history opens the cluster's history in the local store.
	history bool
	// demoTraffic makes the demo go on producing records.
	demoTraffic bool
	// exports is set for a command that uses --sink.
	exports bool
}

// open opens the cluster that the flags name for a reading command. The session closes when the command ends.
func (a *app) open(ctx context.Context, options openOptions) (*session.Session, error) {
	request, err := a.request()
	if err != nil {
		return nil, err
	}
	return a.openRequest(ctx, request, options)
}

// openRequest is [app.open] for any cluster.
func (a *app) openRequest(ctx context.Context, request session.Request, options openOptions) (*session.Session, error) {
	request.DemoTraffic = options.demoTraffic
	target, err := a.loader().Load(ctx, request)
	if err != nil {
		return nil, err
	}
	// These come before the connection, because a misread password may be why it fails.
	a.warn(target.PropertyWarnings...)
	if a.target.Sink != "" && !options.exports {
		a.warn("--sink is ignored, since this command exports nothing")
	}

	sessionOptions := a.sessionOptions()
	sessionOptions.KeepHistory = options.history
	opened, err := session.Open(ctx, target, sessionOptions)
	if err != nil {
		return nil, err
	}
	a.onExit(opened.Close)

	a.warn(opened.Connection.Warnings...)
	// The log holds the errors of the local store. A command that keeps
	// its history in that store meets them again, and reports them then.
	if !options.history || opened.IsDemo() {
		for _, entry := range opened.Log.List() {
			a.warn(entry.Message)
		}
	}
	return opened, nil
}

// openRegistry opens only the Schema Registry, so -r alone will do and the brokers may be down.
// It closes when the command ends.
func (a *app) openRegistry(ctx context.Context) (*session.Registry, error) {
	request, err := a.registryRequest()
	if err != nil {
		return nil, err
	}
	target, err := a.loader().Load(ctx, request)
	if err != nil {
		return nil, err
	}
	a.warn(target.PropertyWarnings...)
	opened, err := session.OpenRegistry(target, a.source())
	if err != nil {
		return nil, err
	}
	a.onExit(opened.Close)
	a.warn(opened.Warnings...)
	return opened, nil
}

// registryRequest is [app.request], except that -r alone does not bring in the cluster that was open last.
func (a *app) registryRequest() (session.Request, error) {
	if a.target.namesCluster() || a.target.Registry == "" {
		return a.request()
	}
	given, err := a.target.given()
	return session.Request{Flags: given, RegistryOnly: true}, err
}
