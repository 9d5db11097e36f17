package transport

import (
	"errors"
	"io"
	"net/http"
	"net/url"
)

// Do sends a request and reads its answer, whatever the status. An error lacks
// the request's address, whose path or query may be a secret.
func Do(client *http.Client, request *http.Request) (status int, body []byte, err error) {
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close() //nolint:errcheck // only read
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}
