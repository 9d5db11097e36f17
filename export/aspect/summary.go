package aspect

import (
	"crypto/md5"
	"fmt"
	"strings"
	"time"
)

const (
	cliExecutor   = "__datahub_cli_"
	requestPrefix = "urn:li:dataHubExecutionRequest:"
)

// Summary is how a run appears on DataHub's ingestion page.
type Summary struct {
	RunID, PipelineName, PlatformInstance string
	// Recipe must hold no secret.
	Recipe, Version string
	Started         time.Time
}

type object = map[string]any

// Start names the pipeline and says that the run has begun. A run whose id is a
// request's URN was started by DataHub's executor, which has said both.
func (s *Summary) Start() []Proposal {
	if strings.HasPrefix(s.RunID, requestPrefix) {
		return nil
	}
	key, name := object{"type": platform}, "[CLI] "+platform
	if s.PlatformInstance != "" {
		key["platform_instance"], name = s.PlatformInstance, name+" ("+s.PlatformInstance+")"
	}
	if s.PipelineName != "" {
		key["pipeline_name"], name = s.PipelineName, name+" ["+s.PipelineName+"]"
	}
	source := fmt.Sprintf("urn:li:dataHubIngestionSource:cli-%x", md5.Sum(plainJSON(key)))
	return []Proposal{
		loose(source, "dataHubIngestionSourceInfo", object{
			"name": name, "type": platform, "platform": "urn:li:dataPlatform:unknown",
			"config": object{"recipe": s.Recipe, "version": s.Version, "executorId": cliExecutor},
		}),
		loose(s.requestURN(), "dataHubExecutionRequestInput", object{
			"task": "CLI Ingestion", "args": object{"recipe": s.Recipe, "version": s.Version},
			"executorId": cliExecutor, "requestedAt": s.Started.UnixMilli(),
			"source": object{"type": "CLI_INGESTION_SOURCE", "ingestionSource": source},
		}),
	}
}

// End gives the result. status is SUCCESS, FAILURE or CANCELLED, and report is JSON.
func (s *Summary) End(status string, took time.Duration, report []byte) []Proposal {
	return []Proposal{loose(s.requestURN(), "dataHubExecutionRequestResult", object{
		"status": status, "startTimeMs": s.Started.UnixMilli(), "durationMs": took.Milliseconds(),
		"report":           "~~~~ Ingestion Report ~~~~\n" + string(report),
		"structuredReport": object{"type": "CLI_INGEST", "serializedValue": string(report), "contentType": "application/json"},
	})}
}

func (s *Summary) requestURN() string {
	return requestPrefix + reserved.Replace(strings.TrimPrefix(s.RunID, requestPrefix))
}

func loose(urn, name string, value object) Proposal {
	return Proposal{URN: urn, Change: Upsert, Aspect: &Raw{AspectName: name, JSON: plainJSON(value)}}
}

// plainJSON has its keys sorted. Texts and integers cannot fail to encode.
func plainJSON(value object) []byte {
	text, _ := Marshal(value)
	return text
}
