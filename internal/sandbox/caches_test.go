//go:build unix

package sandbox

import (
	"os"
	"slices"
	"strings"
	"testing"

	"surety/internal/disk"
)

func TestCachesOnAFreshHome(t *testing.T) {
	home, bin := files(t), files(t, "go", "cargo")
	got := Caches([]string{"HOME=" + home, "PATH=" + bin})
	for _, name := range []string{".cache/go-build", "go/pkg/mod", ".cargo/registry", ".cargo/.package-cache"} {
		if path := home + "/" + name; !slices.Contains(got, path) || !exists(path) {
			t.Errorf("%s is not listed or not made", name)
		}
	}
	if lock, err := os.Stat(home + "/.cargo/.package-cache"); err != nil || lock.IsDir() {
		t.Errorf("cargo's lock is no file: %v", err)
	}
	if exists(home + "/.npm") {
		t.Error("made a cache for a tool that is not installed")
	}
	for _, cache := range got {
		for _, kept := range append(Secrets(home), home+"/.cache/surety", home+"/.cargo/bin", home+"/go/bin") {
			if _, ok := disk.Within(cache, kept); ok {
				t.Errorf("%s opens up %s", cache, kept)
			}
		}
	}
}

func TestCachesFollowSettings(t *testing.T) {
	home, bin := files(t), files(t, "go", "npm", "uv", "pip")
	write(t, home+"/conf/go/env", "GOCACHE="+home+"/overruled\nGOMODCACHE="+home+"/mods\n")
	write(t, home+"/.npmrc", "cache = "+home+"/npm\n")
	env := strings.Fields(strings.ReplaceAll(
		"HOME=~ XDG_CONFIG_HOME=~/conf XDG_CACHE_HOME=~/xdg GOCACHE=~/build GOPATH=~/one:~/two PIP_CACHE_DIR=~/xdg GOTMPDIR=relative",
		"~", home))
	got := Caches(append(env, "PATH="+bin))
	for name, want := range map[string]bool{
		"build": true, "mods": true, "one/pkg/sumdb": true, "npm": true, "xdg/uv": true, "overruled": false, "xdg": false,
	} {
		if slices.Contains(got, home+"/"+name) != want {
			t.Errorf("%s listed: %t", name, !want)
		}
	}
	if got := Caches([]string{"PATH=" + bin}); got != nil {
		t.Errorf("with no home: %q", got)
	}
}

func TestSecretsHoldNpmSettingsOnlyWithALogin(t *testing.T) {
	home := files(t)
	for text, want := range map[string]bool{"fund=false": false, "//example.test/:_authToken=x": true} {
		write(t, home+"/.npmrc", text)
		if got := Secrets(home); slices.Contains(got, home+"/.npmrc") != want || !slices.Contains(got, home+"/.ssh") {
			t.Errorf("with %q: %q", text, got)
		}
	}
}
