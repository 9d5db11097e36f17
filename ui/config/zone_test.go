package config

import (
	"testing"

	"topiclens/model/expect"
)

func TestTheZoneComesAndGoesWithoutATrace(t *testing.T) {
	released := readFile(t, version1Fixture)
	file := fileWith(t, released)

	expect.NoError(t, file.SetLocalTime(true))
	expect.Equal(t, readFile(t, file.Path), released+"zone: local\n")
	expect.Equal(t, file.LocalTime(), true)
	_, err := file.Find("prod")
	expect.NoError(t, err)

	expect.NoError(t, file.SetLocalTime(false))
	expect.Equal(t, readFile(t, file.Path), released)
}

func TestTheZoneIsNotWrittenOverAFileThatDoesNotParse(t *testing.T) {
	const broken = "clusters: [\n"
	file := fileWith(t, broken)
	expectError(t, file.SetLocalTime(true), "config.yml")
	expect.Equal(t, readFile(t, file.Path), broken)
}
