package redact

import (
	"slices"
	"strings"
)

// token tells a random string with a known prefix from a name, whose words are short.
func token(groups []string) (secret, certain bool) {
	parts := strings.Split(groups[1], "-")
	secret = len(parts) < 4 && !strings.HasPrefix(groups[1], "sk-") || slices.ContainsFunc(parts, func(part string) bool { return len(part) >= 16 })
	return secret, !strings.Contains(groups[1], "_test_") && !strings.HasSuffix(groups[1], "EXAMPLE")
}

// inURL is certain only of a host that others can reach.
func inURL(groups []string) (secret, certain bool) {
	// Digits, and then a path or a query, are a port; and an image's digest follows an @.
	rest, host := strings.TrimLeft(groups[1], "0123456789"), groups[2]
	port := rest != groups[1] && strings.IndexAny(rest, "/?#") == 0
	local := !strings.Contains(host, ".") || strings.HasPrefix(host, "127.") || slices.ContainsFunc(
		[]string{".localhost", ".test", ".invalid", ".example", "example.com", "host.docker.internal"},
		func(end string) bool { return strings.HasSuffix(host, end) })
	return !isVariable(groups[1]) && !port && host != "sha256", !local
}

func unquoted(value string) string { return strings.Trim(value, `"'\`) }

// key takes a value for a secret if no one would have chosen it as a word or a path.
func key(groups []string) (secret, certain bool) {
	text := unquoted(groups[1])
	if len(text) < 8 || isVariable(text) || strings.Contains(text, " ") || isPath(text) {
		return false, false
	}
	mixed := text[1:] != strings.ToLower(text[1:]) && text != strings.ToUpper(text)
	return strings.ContainsAny(text, "0123456789") || len(text) >= 20 && (mixed || !strings.ContainsAny(text, "-_.")), false
}

func isPath(text string) bool {
	dot := strings.LastIndexByte(text, '.')
	return strings.Contains(text, "/") && dot > 0 && len(text)-dot <= 5 || strings.HasPrefix(text, "./") || strings.HasPrefix(text, "~/")
}

// flag spares the word after a flag's name in prose, as in "add a --token option".
func flag(groups []string) (secret, certain bool) {
	text := unquoted(groups[1])
	return text != "" && !isVariable(text) && text[0] != '-' && (text != groups[1] || len(text) >= 14 || strings.Trim(text, "abcdefghijklmnopqrstuvwxyz.") != ""), false
}

// password takes any value for one, but for a setting, or a word in prose such as
// "password: required".
func password(groups []string) (secret, certain bool) {
	lead, text := strings.TrimSuffix(groups[0], groups[1]), unquoted(groups[1])
	if len(text) < 4 || isVariable(text) || text[0] == '=' || slices.Contains([]string{"true", "false", "none", "null"}, strings.ToLower(text)) {
		return false, false
	}
	return strings.HasSuffix(lead, "=") || text != groups[1] || len(text) >= 14 || strings.ContainsAny(text, "0123456789"), false
}

func isVariable(text string) bool { return strings.IndexAny(text, "${<") == 0 }
