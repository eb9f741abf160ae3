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
	// starts is true if an anchor has to begin a word.
	starts bool
	// reach bounds how far a pattern reads, which keeps the work linear in the text.
	reach int
	// pattern matches from an anchor on, and its first group is the secret.
	pattern func() *regexp.Regexp
	// judge has the last word on a match, given its groups.
	judge func(groups []string) (secret, certain bool)
}

const (
	// far is above the size of the largest private key in use. A pattern with that
	// reach has to fail at once or match all that it reads.
	far  = 16 << 10
	near = 300
)

func compiled(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")") })
}

const (
	assigns = `\\?["']? *(?::=|=>|[:=]) *`
	// value is what follows the name of a secret: a quoted text, or a word up to the next parameter of a URL.
	value = `(\\?"[^"\n]+"|'[^'\n]+'|[^\s"'&;,)]+)`
	// whole is a value that no URL has, so it may hold any sign.
	whole = `(\\?"[^"\n]+"|'[^'\n]+'|[^\s"',)]+)`
)

var shapes = sync.OnceValue(func() []*shape {
	words, always := strings.Fields, func([]string) (bool, bool) { return true, true }
	return []*shape{
		// A key that was cut short ends with the text.
		{"a private key", words("-----begin"), false, far,
			compiled(`(?s)(-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z0-9 ]*-----|$))`), always},
		{"an access token", words("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gldt- glrt- glptt- glcbt- npm_ pypi- hf_ dckr_pat_"), true, far,
			compiled(`((?:gh[pousr]|npm|hf)_[A-Za-z0-9]{30}[\w.-]*\b|(?:github_pat_|dckr_pat_|gl(?:pat|dt|rt|ptt|cbt)-|pypi-AgE)[\w-]{20}(?:[\w.-]*[\w-])?)`), token},
		{"an API key", words("sk- sk_ rk_ whsec_ xai- gsk_ aiza akia asia xox xapp- ya29. sg. age-secret-key-"), true, far,
			compiled(`((?:sk-|xai-|gsk_|whsec_|AIza|ya29\.|AGE-SECRET-KEY-|SG\.[\w-]{22}\.)[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|A[KS]IA[A-Z0-9]{16}\b|(?:xox[a-z]|xapp)-[\w-]{16,})`), token},
		{"a JSON web token", words("eyj"), true, far, compiled(`(eyJ[\w.-]{20,}[\w-])`),
			func(g []string) (bool, bool) { return strings.Contains(g[1], ".eyJ"), true }},
		{"a webhook's address", words("hooks.slack.com/ discord.com/api/webhooks/"), false, far,
			compiled(`(?:hooks\.slack\.com|discord\.com/api/webhooks)/([\w/-]{20,})`), always},
		{"a password in a URL", words("://"), false, 2 << 10, compiled(`://[^\s/:"'<>?#]*:([^\s/"<>]+(?:/[^\s/:"<>@]+)?)@([\w.-]*)`), inURL},
		{"a token in a URL", words("://"), false, near, compiled(`://([\w%.~+=-]{20,})@([\w.-]*)`), inURL},
		{"a credential", words("authorization"), false, far, compiled(`(?i)authorization` + assigns + `\\?["']?(?:basic|bearer|token|apikey|bot) +([\w.~+/=-]{8,})`),
			func([]string) (bool, bool) { return true, false }},
		{"a credential", words("bearer"), true, far, compiled(`(?i)bearer +([\w.~+/=-]{8,})`), key},
		{"a credential", words("secret token apikey accountkey _key -key signature= sig="), false, 2 << 10,
			compiled(`(?i)(?:secret|token|apikey|accountkey|[_-]key(?:_base)?|signature|sig)` + assigns + value), key},
		{"a credential", words("--token --secret --api-key --password"), false, near, compiled(`--(?:token|secret|api-key|password) +` + value), flag},
		{"a password", words("password passwd passphrase _pass _pwd"), false, near,
			compiled(`(?i)(?:pass(?:word|wd|phrase)|_pass|_pwd)` + assigns + whole), password},
		{"a password", words("curl mysql"), true, near, compiled(`(?:curl\b[^\n|;]*? (?:-u ?|--user[ =])["']?[^\s:]+:|mysql\w* (?:[^\n|;]*? )?-p)([^\s"']+)`),
			func(g []string) (bool, bool) { return !isVariable(g[1]), false }},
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
			secret, length := s.at(text, at)
			if at += max(length, len(anchor)); secret.End > 0 {
				found = append(found, secret)
			}
		}
	}
	return found
}

// at returns the secret whose anchor is at i, if there is one, and how much it has read.
func (s *shape) at(text string, i int) (Secret, int) {
	if s.starts && i > 0 && isAlnum(text[i-1]) && !strings.HasSuffix(text[:i], `\n`) && (i < 3 || text[i-3] != '%') {
		return Secret{}, 0
	}
	window := text[i:min(len(text), i+s.reach)]
	place := s.pattern().FindStringSubmatchIndex(window)
	if place == nil {
		return Secret{}, 0
	}
	var groups []string
	for pair := range slices.Chunk(place, 2) {
		groups = append(groups, window[pair[0]:pair[1]])
	}
	if secret, certain := s.judge(groups); secret && !strings.HasPrefix(groups[1], Mark) {
		return Secret{i + place[2], i + place[3], s.what, certain}, place[3]
	}
	return Secret{}, place[3]
}

func isAlnum(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
