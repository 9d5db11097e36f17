package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"topiclens/kafka/transport"
	"topiclens/model/disk"
	"topiclens/model/recipe"
	"topiclens/model/recipe/document"
)

// readRecipe reads the recipe that -c names: a file, a URL, or - for standard input.
func (a *app) readRecipe(ctx context.Context, name string) (*recipe.Recipe, error) {
	var data []byte
	var err error
	switch {
	case name == "-":
		data, err = a.readStdin(ctx, document.MaxBytes)
	case strings.HasPrefix(name, "http://"), strings.HasPrefix(name, "https://"):
		name, data, err = fetchRecipe(ctx, name)
	default:
		data, err = disk.Read(name)
	}
	if err != nil {
		return nil, err
	}
	return recipe.ParseWithFiles(name, data, a.Env, a.storeSecret)
}

// readStdin reads one byte past the limit, for its caller to refuse. It gives up when interrupted, though the read itself cannot be.
func (a *app) readStdin(ctx context.Context, limit int64) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = io.ReadAll(io.LimitReader(a.Stdin, limit+1))
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if err != nil {
			return nil, fmt.Errorf("cannot read standard input: %w; give a file in its place", err)
		}
		return data, nil
	}
}

// fetchRecipe also gives a name for messages. It lacks the user and the query, which may be credentials.
func fetchRecipe(ctx context.Context, address string) (name string, data []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", nil, errors.New("the recipe's address is not a valid URL; check -c")
	}
	name = (&url.URL{Scheme: request.URL.Scheme, Host: request.URL.Host, Path: request.URL.Path}).String()
	client := transport.NewClient(transport.Config{})
	defer client.CloseIdleConnections()
	status, data, err := transport.Do(client, request)
	if err == nil && status != http.StatusOK {
		err = fmt.Errorf("the server answered with status %d", status)
	}
	if err != nil {
		return "", nil, fmt.Errorf("cannot read %s: %w; check the address", name, err)
	}
	return name, data, nil
}
