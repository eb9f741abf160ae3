// Surety makes sure that work counts as done only when someone other than its
// builder has shown it.
package main

import (
	"os"

	"surety/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
