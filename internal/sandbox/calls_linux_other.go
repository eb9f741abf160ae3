//go:build linux && !amd64 && !arm64

package sandbox

// auditArch is zero where nothing is watched.
const auditArch = 0

func archCalls() []call { return nil }
