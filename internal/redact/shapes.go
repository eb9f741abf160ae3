package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A shape is one way that secrets look. Its pattern is compiled, and tried, only
// where one of its anchors stands, so text with no secret costs next to nothing.
type shape struct {
	what    string
	anchors []string // in lower case
	// pattern matches from an anchor on, and its first group is the secret.
	pattern func() *regexp.Regexp
	// judge has the last word on a match, given what stands before it.
	judge func(before string, groups []string) (secret, certain bool)
}

func newShape(what, anchors, pattern string, judge func(string, []string) (bool, bool)) *shape {
	return &shape{what, strings.Fields(anchors), sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")") }), judge}
}

// value is what follows the name of a secret: a quoted text, or a word.
const value = `("[^"\n]{1,512}"|'[^'\n]{1,512}'|[^\s"'&;,)]+)`

var shapes = sync.OnceValue(func() []*shape {
	return []*shape{
		// A key that was cut short ends with the text.
		newShape("a private key", "-----begin", `(?s)(-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z0-9 ]*-----|$))`,
			func(string, []string) (bool, bool) { return true, true }),
		newShape("an access token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gldt- glrt- glptt- glcbt- npm_ pypi- hf_ dckr_pat_",
			`((?:gh[pousr]|npm|hf)_[A-Za-z0-9]{30}[\w.-]*\b|(?:github_pat_|dckr_pat_|gl(?:pat|dt|rt|ptt|cbt)-|pypi-AgE)[\w-]{20}[\w.-]*[\w-]?)`, token),
		newShape("an API key", "sk- sk_ rk_ xai- gsk_ aiza akia asia xox xapp- ya29. sg. age-secret-key-",
			`((?:sk-|xai-|gsk_|AIza|ya29\.|AGE-SECRET-KEY-)[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|A[KS]IA[A-Z0-9]{16}\b|(?:xox[a-z]|xapp)-[\w-]{16,}|SG\.[\w-]{20,}\.[\w-]{20,})`, token),
		newShape("a JSON web token", "eyj", `(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})`, token),
		newShape("a webhook's address", "hooks.slack.com/ discord.com/api/webhooks/", `(?:hooks\.slack\.com|discord\.com/api/webhooks)/([\w/-]{20,})`,
			func(string, []string) (bool, bool) { return true, true }),
		newShape("a password in a URL", "://", `://[^\s/:"'<>]*:([^\s/"<>]+)@([\w.-]*)`, inURL),
		newShape("a token in a URL", "://", `://([\w%.~+=-]{20,})@([\w.-]*)`, inURL),
		newShape("a credential", "authorization bearer", `(?i)(?:authorization["']?\s*[:=]\s*["']?(?:basic|bearer|token)|bearer) +([\w.~+/=-]{8,})`, named),
		newShape("a credential", "password passwd passphrase secret token apikey api_key api-key access_key private_key signature= sig=",
			`(?i)(?:pass(?:word|wd|phrase)|secret(?:_key|_key_base)?|token|api[_-]?key|(?:access|private)_key|signature|sig)(?:=|["']? *[:=] *)`+value, named),
		newShape("a credential", "--password --token --secret --api-key", `--(?:password|token|secret|api-key) +`+value, named),
	}
})

func (s *shape) mayBeIn(folded string) bool {
	return slices.ContainsFunc(s.anchors, func(a string) bool { return strings.Contains(folded, a) })
}

func (s *shape) find(text, folded string) (found []Secret) {
	for _, anchor := range s.anchors {
		for at := 0; ; {
			i := strings.Index(folded[at:], anchor)
			if i < 0 {
				break
			}
			at += i
			// A window keeps the work linear in the text, whatever that holds.
			window := text[at:min(len(text), at+maxSecret)]
			groups := s.pattern().FindStringSubmatch(window)
			if groups == nil {
				at += len(anchor)
				continue
			}
			if secret, certain := s.judge(text[:at], groups); secret && !strings.HasPrefix(groups[1], Mark) {
				place := s.pattern().FindStringSubmatchIndex(window)
				found = append(found, Secret{at + place[2], at + place[3], s.what, certain})
				at += place[3]
			} else {
				at += len(anchor)
			}
		}
	}
	return found
}

// maxSecret is above the size of the largest private key in use.
const maxSecret = 16 << 10

// token tells a random string with a known prefix from the end of a longer name.
func token(before string, groups []string) (secret, certain bool) {
	if n := len(before); n > 0 && isAlnum(before[n-1]) && !strings.HasSuffix(before, `\n`) && (n < 3 || before[n-3] != '%') {
		return false, false
	}
	// Names are words, in lower case, with dashes between.
	word := func(part string) bool { return len(part) < 16 && part == strings.ToLower(part) }
	secret = slices.ContainsFunc(strings.Split(groups[1], "-"), func(part string) bool { return !word(part) })
	return secret, !strings.Contains(groups[1], "_test_") && !strings.HasSuffix(groups[1], "EXAMPLE")
}

func isAlnum(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// inURL is certain only of a host that others can reach.
func inURL(_ string, groups []string) (secret, certain bool) {
	host := groups[2]
	local := !strings.Contains(host, ".") || strings.HasPrefix(host, "127.") || slices.ContainsFunc(
		[]string{".localhost", ".test", ".invalid", ".example", "example.com", "host.docker.internal"},
		func(end string) bool { return strings.HasSuffix(host, end) })
	return !isVariable(groups[1]), !local
}

// named takes what is assigned to a secret's name for one, unless it reads as
// prose, as in "unexpected token: comma".
func named(_ string, groups []string) (secret, certain bool) {
	lead, text := strings.TrimSuffix(groups[0], groups[1]), strings.Trim(groups[1], `"'`)
	assigned := strings.HasSuffix(lead, "=") && !strings.HasSuffix(lead, " =") || strings.HasPrefix(lead, "--")
	random := len(text) >= 8 && !strings.Contains(text, " ") && (strings.ContainsAny(text, "0123456789") || len(text) >= 16 && text[1:] != strings.ToLower(text[1:]))
	return len(text) >= 4 && !isVariable(text) && text[0] != '-' && (assigned || random), false
}

func isVariable(text string) bool { return strings.ContainsAny(text[:1], "${<") }
