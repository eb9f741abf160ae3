//go:build !linux

package agentcli

// isolate only calls f: this system has no network namespaces.
func isolate(f func() error) (isolated bool, err error) { return false, f() }
