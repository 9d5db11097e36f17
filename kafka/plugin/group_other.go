//go:build !unix

package plugin

import "os/exec"

func ownGroup(*exec.Cmd) {}
