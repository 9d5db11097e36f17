package datahub

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

const (
	addressAdvice = "give the address of GMS, such as http://HOST:8080 or http://HOST:9002/api/gms"
	// maxMessage bounds the server's words, which can quote a whole aspect.
	maxMessage = 400
)

// StatusError is an answer other than success.
type StatusError struct {
	Server string
	Status int
	// Message is the server's own explanation, if it gave one.
	Message string
}

func (e *StatusError) Error() string {
	cause := fmt.Sprintf("DataHub at %s answered %d %s", e.Server, e.Status, http.StatusText(e.Status))
	if e.Message != "" {
		cause += fmt.Sprintf(" (%.*s)", maxMessage, e.Message)
	}
	return cause + "; " + e.remedy()
}

func (e *StatusError) remedy() string {
	switch e.Status {
	case http.StatusUnauthorized:
		return "check the token and that it has not expired"
	case http.StatusForbidden:
		return "check the policies that apply to the token's user"
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return addressAdvice
	case http.StatusRequestEntityTooLarge:
		return "raise the body limit of the server or the proxy before it"
	case http.StatusTooManyRequests:
		return "lower max_threads or raise retry_max_times"
	default:
		return "see the server's log"
	}
}

// Status is the HTTP status behind err, or 0 if the server gave none.
func Status(err error) int {
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		return refusal.Status
	}
	return 0
}

// refusal leaves out the words of a 401, which can repeat the token.
func (c *Client) refusal(response *http.Response, body []byte) error {
	refusal := &StatusError{Server: c.URL, Status: response.StatusCode}
	var answer struct{ Message, Error string }
	if refusal.Status == http.StatusUnauthorized || json.Unmarshal(body, &answer) != nil {
		return refusal
	}
	refusal.Message = strings.Join(strings.Fields(answer.Error+" "+answer.Message), " ")
	if _, credential, _ := strings.Cut(response.Request.Header.Get("Authorization"), " "); credential != "" {
		refusal.Message = strings.ReplaceAll(refusal.Message, credential, "********")
	}
	return refusal
}

func (c *Client) unreachable(err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("DataHub at %s gave no answer in time; check the address, or raise timeout_sec", c.URL)
	case strings.Contains(err.Error(), "; "): // it names its own next step
		return fmt.Errorf("cannot reach DataHub at %s: %w", c.URL, err)
	default:
		return fmt.Errorf("cannot reach DataHub at %s: %w; check the address and that the server is running", c.URL, err)
	}
}

func (c *Client) notAServer() error {
	return fmt.Errorf("%s does not answer like DataHub's metadata server; %s", c.URL, addressAdvice)
}
