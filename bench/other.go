//go:build !linux

// Bench measures Surety beside its baselines, on Linux.
package main

import "log"

func main() { log.Fatal("the benchmarks read Linux's accounts of CPU time and memory") }
