package main

import (
	"fmt"
	"slices"
)

// A measure is wall time or CPU time, in seconds.
type measure struct {
	name string
	of   func(cost) float64
}

var measures = []measure{
	{"wall", func(c cost) float64 { return c.wall.Seconds() }},
	{"CPU", func(c cost) float64 { return c.cpu.Seconds() }},
}

func (m measure) all(costs []cost) []float64 {
	values := make([]float64, len(costs))
	for i, c := range costs {
		values[i] = m.of(c)
	}
	return values
}

// summarise prints the share of a full pass that each change saves. Where no
// full pass was run, the median of those that were stands in.
func summarise(changes []change) {
	sampled := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return c.full.wall == 0 })
	if len(sampled) == 0 {
		return
	}
	fmt.Printf("\n| Saved against a full pass | Changes | Mean | Median | Of the total |\n|---|---|---|---|---|\n")
	for _, m := range measures {
		var passes []cost
		for _, c := range sampled {
			passes = append(passes, c.full)
		}
		usual := median(m.all(passes))
		row := func(who string, changes []change, of func(change) cost) {
			var saved []float64
			var sum, spent, whole float64
			for _, c := range changes {
				ours, full := m.of(of(c).plus(c.shared)), m.of(c.full.plus(c.shared))
				if c.full.wall == 0 {
					full += usual
				}
				saved, sum, spent, whole = append(saved, 1-ours/full), sum+1-ours/full, spent+ours, whole+full
			}
			fmt.Printf("| %s, %s | %d | %.1f%% | %.1f%% | %.1f%% |\n", who, m.name, len(saved), 100*sum/float64(len(saved)), 100*median(saved), 100*(1-spent/whole))
		}
		surety := func(c change) cost { return c.surety }
		if row("Surety", changes, surety); len(sampled) < len(changes) {
			row("Surety, where the baselines ran", sampled, surety)
		}
		if sampled[0].cached.wall > 0 {
			row("the runner's own cache", sampled, func(c change) cost { return c.cached })
		}
	}
	fmt.Println()
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}
