package page

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/recipe"
	"topiclens/ui/config"
	"topiclens/ui/widget"
)

// The fields of the form, from top to bottom.
const (
	nameField = iota
	brokersField
	registryField
	securityField
	userField
	passwordField
	importField
	sinkField
	colourField
	authorityField
	certificateField
	keyField
	keyPasswordField
)

// The choices of the security field that are not SASL mechanisms, and that of the colour field for no colour.
const (
	noSecurity    = "none"
	tlsSecurity   = "TLS"
	defaultColour = "default"
)

// withoutTLS follows a mechanism in the choices of the security field that send the password in the clear.
const withoutTLS = " without TLS"

var securityChoices = []string{
	noSecurity, tlsSecurity, "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512",
	"PLAIN" + withoutTLS, "SCRAM-SHA-256" + withoutTLS, "SCRAM-SHA-512" + withoutTLS,
}

// formField is a line of text, or one of several choices.
type formField struct {
	label string
	help  string
	// property is the client property that the field sets, if any. Errors name it, so it shows beside the field.
	property string
	// choices is nil for a line of text.
	choices []string
	input   *widget.Input
}

// press applies a key to the field.
func (f *formField) press(key tea.KeyMsg) {
	switch {
	case f.choices == nil:
		f.input.Press(key)
	case key.Type == tea.KeyLeft:
		f.stepChoice(-1)
	case key.Type == tea.KeyRight || key.Type == tea.KeySpace:
		f.stepChoice(1)
	}
}

func (f *formField) stepChoice(step int) {
	current := slices.Index(f.choices, f.input.Value())
	f.input.Set(f.choices[wrapAround(current+step, len(f.choices))])
}

// wrapAround returns an index into count items, where -1 is the last and count is the first.
func wrapAround(index, count int) int { return (index + count) % count }

// Connect is the form that tests a connection and saves it.
type Connect struct {
	size
	// clusters is the page below, which opens the cluster once it is saved.
	clusters *Clusters
	fields   []formField
	// current is the index of the field with the cursor.
	current int
	task    *Task
	err     error
}

func newConnect(clusters *Clusters) *Connect {
	fields := []formField{
		nameField:     {label: "name", help: "what to call it, such as prod"},
		brokersField:  {label: "brokers", help: "HOST:PORT, with commas between several"},
		registryField: {label: "registry", help: "optional: the Schema Registry's URL"},
		securityField: {
			label:    "security",
			help:     "← → choose; PLAIN and SCRAM use TLS. For any other, import a file",
			property: "security.protocol",
			choices:  securityChoices,
		},
		userField: {label: "user", help: "for SASL", property: "sasl.username"},
		passwordField: {
			label:    "password",
			help:     "for SASL; write ${NAME} to keep it in a variable",
			property: "sasl.password",
		},
		importField: {label: "import", help: "optional: a recipe, a client.properties or a kcat config"},
		sinkField:   {label: "export to", help: "optional: a DataHub URL or a file"},
		colourField: {
			label:   "colour",
			help:    "← → choose; it leads every header",
			choices: append([]string{defaultColour}, config.Colours...),
		},
		authorityField: {
			label:    "TLS CA",
			help:     "optional: the file of the brokers' certificate authority, as PEM or JKS",
			property: "ssl.ca.location",
		},
		certificateField: {
			label:    "TLS cert",
			help:     "optional: your client certificate, as PEM, or with its key as .p12 or .jks",
			property: "ssl.certificate.location",
		},
		keyField: {label: "TLS key", help: "the PEM file of that certificate's key", property: "ssl.key.location"},
		keyPasswordField: {
			label:    "key pass",
			help:     "the password of an encrypted key, a .p12 or a .jks; ${NAME} works here too",
			property: "ssl.key.password",
		},
	}
	for i := range fields {
		field := &fields[i]
		field.input = widget.NewInput("")
		if field.choices != nil {
			field.input.Set(field.choices[0])
		}
	}
	fields[passwordField].input.Secret = true
	fields[keyPasswordField].input.Secret = true
	return &Connect{clusters: clusters, fields: fields, task: NewTask(clusters.scope, clusters.host)}
}

// value returns the text of a field, without blanks around it.
func (p *Connect) value(field int) string { return strings.TrimSpace(p.fields[field].input.Value()) }

// Type implements [TextInputPage].
func (p *Connect) Type(key tea.KeyMsg) bool {
	switch key.Type {
	case tea.KeyEsc, tea.KeyEnter:
		return false
	case tea.KeyTab, tea.KeyDown:
		p.current = wrapAround(p.current+1, len(p.fields))
	case tea.KeyShiftTab, tea.KeyUp:
		p.current = wrapAround(p.current-1, len(p.fields))
	default:
		p.fields[p.current].press(key)
	}
	return true
}

func (p *Connect) usesSASL() bool {
	security := p.value(securityField)
	return security != noSecurity && security != tlsSecurity
}

// secret returns a password as it was typed, because blanks may be part of it.
func (p *Connect) secret(field int) model.Secret { return model.Secret(p.fields[field].input.Value()) }

// hasKeyStore reports whether the certificate's file is a store, which has the key too.
func (p *Connect) hasKeyStore() bool {
	extension := strings.ToLower(filepath.Ext(p.value(certificateField)))
	return slices.Contains([]string{".p12", ".pfx", ".jks"}, extension)
}

// property returns the client property that a field sets. A key store has properties of its own.
func (p *Connect) property(field int) string {
	switch {
	case field == certificateField && p.hasKeyStore():
		return "ssl.keystore.location"
	case field == keyPasswordField && p.hasKeyStore():
		return "ssl.keystore.password"
	default:
		return p.fields[field].property
	}
}

// protocol returns the value of security.protocol, or "" for no security.
func (p *Connect) protocol() model.Secret {
	switch security := p.value(securityField); {
	case security == noSecurity:
		return ""
	case security == tlsSecurity:
		return "SSL"
	case strings.HasSuffix(security, withoutTLS):
		return "SASL_PLAINTEXT"
	default:
		return "SASL_SSL"
	}
}

// validate returns the first field that is wrong, and why. The error is nil if none is.
func (p *Connect) validate() (field int, err error) {
	hasCredentials := p.value(userField) != "" || p.secret(passwordField) != ""
	hasCertificate := p.value(certificateField) != ""
	hasTLSFiles := hasCertificate || p.value(authorityField) != ""
	// An imported file may turn TLS on.
	hasNoSecurity := p.protocol() == "" && p.value(importField) == ""
	isPlaintext := hasNoSecurity || p.protocol() == "SASL_PLAINTEXT"
	switch {
	case p.value(nameField) == "":
		return nameField, errors.New("the cluster needs a name")
	case p.value(brokersField) == "" && p.value(importField) == "":
		return brokersField, errors.New("give the brokers, or a file to import")
	case hasCredentials && !p.usesSASL():
		return securityField, diag.New(diag.Invalid, "a user and a password need a SASL mechanism").
			WithHint("choose PLAIN or SCRAM")
	case p.usesSASL() && p.value(userField) == "" && p.value(importField) == "":
		return userField, errors.New("SASL needs a user and a password")
	case p.value(keyField) != "" && p.hasKeyStore():
		return keyField, errors.New("a .p12 or .jks has its key in it, so leave this field empty")
	case p.value(keyField) != "" && !hasCertificate:
		return certificateField, errors.New("a key needs its client certificate")
	case hasTLSFiles && isPlaintext:
		return securityField, diag.New(diag.Invalid, "certificates need TLS").WithHint("choose TLS, PLAIN or SCRAM")
	default:
		return 0, nil
	}
}

// cluster returns what the form describes, except for the file to import.
func (p *Connect) cluster() config.Cluster {
	cluster := config.Cluster{
		Name:      p.value(nameField),
		Bootstrap: p.value(brokersField),
		Registry:  p.value(registryField),
		Sink:      p.value(sinkField),
		Settings:  p.settings(),
	}
	if colour := p.value(colourField); colour != defaultColour {
		cluster.Colour = colour
	}
	return cluster
}

// settings returns the client properties of the fields that are filled in.
func (p *Connect) settings() recipe.Properties {
	settings := recipe.Properties{}
	set := func(field int, value model.Secret) {
		if value != "" {
			settings[p.property(field)] = value
		}
	}
	set(securityField, p.protocol())
	if p.usesSASL() {
		settings["sasl.mechanism"] = model.Secret(strings.TrimSuffix(p.value(securityField), withoutTLS))
	}
	set(userField, model.Secret(p.value(userField)))
	set(passwordField, p.secret(passwordField))
	for _, field := range []int{authorityField, certificateField, keyField} {
		set(field, model.Secret(expandHome(p.value(field))))
	}
	set(keyPasswordField, p.secret(keyPasswordField))
	return settings
}

// submit tests the connection. If it works, it saves the cluster and opens it.
func (p *Connect) submit() {
	field, err := p.validate()
	p.err = err
	if err != nil {
		p.current = field
		return
	}

	cluster := p.cluster()
	file := expandHome(p.value(importField))
	p.task.Run(func(ctx context.Context) func() {
		if err := importAndSave(ctx, p.clusters.directory, cluster, file); err != nil {
			return func() { p.err = err }
		}
		return func() {
			p.clusters.host.Pop()
			p.clusters.load()
			p.clusters.Open(cluster.Name)
		}
	})
}

func importAndSave(ctx context.Context, directory Directory, cluster config.Cluster, file string) error {
	if file != "" {
		if err := cluster.Import(file); err != nil {
			return err
		}
	}
	return directory.Save(ctx, cluster)
}

// Sync implements [Page].
func (p *Connect) Sync(width, height int) { p.size = size{width, height} }

// Loading implements [LoadingPage].
func (p *Connect) Loading() bool { return p.task.Busy() }

// Actions implements [Page].
func (p *Connect) Actions() []Action {
	return []Action{
		{Key: KeyEnter, Hint: "test and save", Run: p.submit},
		// Type handles tab. This only puts it in the footer.
		{Key: KeyPane, Hint: "next field", Run: func() {}},
		{Key: KeyBack, Hint: "cancel", Run: p.clusters.host.Pop},
	}
}

// View implements [Page].
func (p *Connect) View() Frame {
	var notes widget.Lines
	switch {
	case p.Loading():
		notes = loadingNotice(p.clusters.host, "connecting…", p.width)
	case p.err != nil:
		notes = errorNotice(p.err, p.width)
	}
	if !p.showsAllHelp() {
		notes = append(notes, notice(widget.Dim, p.fields[p.current].help, p.width)...)
	}

	// In a low window the fields scroll, so that an error is never out of sight.
	rows := max(1, p.height-len(notes))
	first := max(0, p.current-rows+1)
	var body widget.Lines
	for i := first; i < min(first+rows, len(p.fields)); i++ {
		body = append(body, withCursor(p.drawField(i), i == p.current, focused, p.width))
	}
	body = append(body, notes...)
	return Frame{Title: breadcrumb("clusters", strong("connect")), Body: body}
}

// drawField draws a field's label, its value and its property. On a wide screen, its help follows.
func (p *Connect) drawField(index int) widget.Line {
	const labelWidth, propertyWidth = 13, 26
	const minValueWidth, maxValueWidth = 30, 60
	valueWidth := max(minValueWidth, min(p.width-labelWidth-propertyWidth-1, maxValueWidth))
	line := dim("  " + p.fields[index].label).Left(labelWidth)
	if p.property(index) == "" && !p.showsAllHelp() {
		return line.Then(p.drawValue(index, p.width-labelWidth-2))
	}
	line = line.Then(p.drawValue(index, valueWidth).Left(valueWidth), dim("  "+p.property(index)).Left(propertyWidth))
	if p.showsAllHelp() {
		return line.Then(dim("  " + p.fields[index].help))
	}
	return line
}

// showsAllHelp reports whether each field has its help beside it. If not, that of the current one is below the form.
func (p *Connect) showsAllHelp() bool { return p.hasRoomForTwoPanes() }

func (p *Connect) drawValue(index, width int) widget.Line {
	field := &p.fields[index]
	switch {
	case field.choices != nil:
		style := widget.Plain
		if index == colourField {
			style = widget.ClusterStyle(p.value(index))
		}
		return dim("‹ ").Plus(style, p.value(index)).Plus(widget.Dim, " ›")
	case index == p.current:
		return field.input.FocusedLine(width)
	default:
		return field.input.Line().TruncateMiddle(width)
	}
}

// Close implements [Page].
func (p *Connect) Close() { p.task.Stop() }
