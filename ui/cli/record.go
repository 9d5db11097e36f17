package cli

import (
	"cmp"
	"context"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"topiclens/export/ingest"
	"topiclens/kafka/recording/s3"
	"topiclens/model/recipe"
	"topiclens/ui/text"
)

// strongPassword is the length below which a password is warned of. The zip format makes guessing cheap.
const strongPassword = 16

// recordFlags are those of `datahub ingest --record`.
type recordFlags struct {
	on, noUpload, keepSecrets bool
	password, path            string
}

func (f *recordFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&f.on, "record", false, "keep all that the run reads in an encrypted archive, to replay it")
	flags.StringVar(&f.password, "record-password", "", passwordHelp)
	flags.StringVar(&f.path, "record-output-path", "", "write the recording to this `PATH`: a file, a folder or an s3:// address")
	flags.BoolVar(&f.noUpload, "no-s3-upload", false, "keep the recording local, though its path is on S3")
	flags.BoolVar(&f.keepSecrets, "no-secret-redaction", false, "leave passwords in the recording")
}

// destination joins the flags with a recipe's recording block.
func (a *app) destination(f *recordFlags, passwordFlag string, block recipe.Recording) (ingest.Destination, error) {
	password, err := a.password(passwordFlag, f.password, block.Password)
	if err != nil {
		return ingest.Destination{}, err
	}
	if utf8.RuneCountInString(password.Reveal()) < strongPassword {
		a.say("warning: the recording's password has under %d characters, so it may be guessed; choose a longer one", strongPassword)
	}
	to := ingest.Destination{Password: password, Path: cmp.Or(f.path, block.OutputPath), KeepSecrets: f.keepSecrets}
	to.Folder, _ = a.Env("INGESTION_ARTIFACT_DIR")
	if to.Upload = !f.noUpload && (f.path != "" || block.S3Upload); s3.IsURL(to.Path) && !to.Upload && !f.noUpload {
		a.warn("the recording stays local; set recording.s3_upload to upload it")
	}
	return to, nil
}

// runOrRecord runs a recipe. sayRecorded, for after the run's own summary, fails if a recording did.
func (a *app) runOrRecord(ctx context.Context, r *recipe.Recipe, options ingest.Options, f *recordFlags) (report *ingest.Report, sayRecorded func() error, err error) {
	if !f.on && !r.Recording.Enabled {
		if *f != (recordFlags{}) {
			a.warn("the flags about a recording have no effect without --record")
		}
		return ingest.Run(ctx, r, options), func() error { return nil }, nil
	}
	to, err := a.destination(f, "--record-password", r.Recording)
	if err != nil {
		return nil, nil, err
	}
	report, recorded, failure := ingest.Record(ctx, r, options, to)
	if report == nil {
		return nil, nil, failure
	}
	return report, func() error { return a.sayRecorded(recorded, to, failure) }, nil
}

func (a *app) sayRecorded(recorded ingest.Recorded, to ingest.Destination, err error) error {
	if recorded.NotUploaded != nil {
		a.warn(recorded.NotUploaded.Error())
	}
	if recorded.Where != "" {
		a.say("recorded to %s (%s): %s", recorded.Where, text.Size(recorded.Bytes), captured(recorded.Counts))
	}
	if recorded.Records > 0 {
		a.say("the recording holds those records as they are, personal data included; share it as you would the topics")
	}
	if recorded.Where != "" && to.KeepSecrets {
		a.warn("the recording holds the recipe's passwords; do not share it")
	}
	if err != nil {
		a.say("error: %s", err)
		return errReported
	}
	return nil
}
