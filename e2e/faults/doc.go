// Package faults shows that reuse by unit misses no failure: it seeds faults in
// small projects, and sets each verdict beside a full pass of the same files.
package faults
