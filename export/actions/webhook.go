package actions

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"topiclens/kafka/transport"
	"topiclens/model"
	"topiclens/model/recipe"
)

// webhook posts each envelope. Messages name only the host, since the rest of such an address is often its secret.
type webhook struct {
	URL     model.Secret            `key:"url,required"`
	Headers map[string]model.Secret `key:"headers"`

	address *url.URL
	client  *http.Client
}

func newWebhook(_ *host, step recipe.Step) (action, error) {
	// Only the pipeline repeats a request, so that retry_count means what it says.
	w := &webhook{client: transport.NewClient(transport.Config{Timeout: step.Timeout, Retries: -1})}
	err := step.Decode(w)
	if err != nil {
		return nil, err
	}
	w.address, err = url.Parse(strings.TrimSpace(w.URL.Reveal()))
	if err != nil || w.address.Host == "" || w.address.Scheme != "http" && w.address.Scheme != "https" {
		return nil, step.Config.Get("url").Errorf("must be a URL such as https://example.com/hook")
	}
	// Most redirects turn a POST into a GET, whose success has delivered nothing.
	w.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return w, nil
}

func (w *webhook) act(ctx context.Context, e *Envelope) (bool, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.address.String(), bytes.NewReader(e.JSON()))
	if err != nil {
		return false, errors.New("the webhook's url is not valid; check it") // the error would quote it
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "topiclens")
	for name, value := range w.Headers {
		request.Header.Set(name, strings.TrimSpace(value.Reveal()))
	}
	status, _, err := transport.Do(w.client, request)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return false, fmt.Errorf("%s gave no answer in time; check url, or raise timeout_sec", w.address.Host)
	case err != nil:
		return false, fmt.Errorf("cannot reach %s: %w; check url", w.address.Host, err)
	case status >= http.StatusMultipleChoices:
		return false, fmt.Errorf("%s answered %d %s; check url and headers, or see its log", w.address.Host, status, http.StatusText(status))
	}
	return true, nil
}

func (w *webhook) close() { w.client.CloseIdleConnections() }
