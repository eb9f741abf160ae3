package redact

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// The samples are put together here, so that no scanner takes this file for a leak.
func samples() map[string]string {
	random := strings.Repeat("aB3dE6gH9", 8)
	pem := func(word string) string { return "-----" + word + " OPENSSH PRIVATE" + " KEY-----" }
	return map[string]string{
		"push with ghp_" + random[:36] + ".":                      "push with [redacted].",
		"(github_pat_" + random + ")":                             "([redacted])",
		"GL=glpat-" + random[:20]:                                 "GL=[redacted]",
		"key sk-ant-api03-" + random + " expired":                 "key [redacted] expired",
		"sk_live_" + random[:24] + ", xoxb-123-456-" + random:     "[redacted], [redacted]",
		"AKIA" + "Q7R2S9T4U1V6W3X8 in us-east-1":                  "[redacted] in us-east-1",
		"?key=AIza" + random[:35] + "&q=1":                        "?key=[redacted]&q=1",
		"eyJ" + random[:20] + ".eyJ" + random + "." + random:      "[redacted]",
		"a\n" + pem("BEGIN") + "\nb3Bl\n" + pem("END") + "\nb":    "a\n[redacted]\nb",
		"cut short: " + pem("BEGIN") + "\nb3Bl":                   "cut short: [redacted]",
		"postgres://app:p@ss:w0rd@db.acme.io:5432/x":              "postgres://app:[redacted]@db.acme.io:5432/x",
		"redis://:hunter2@localhost":                              "redis://:[redacted]@localhost",
		"https://" + random[:40] + "@git.acme.io/x.git":           "https://[redacted]@git.acme.io/x.git",
		"https://x.io/a?access_token=abcd1234&page=2":             "https://x.io/a?access_token=[redacted]&page=2",
		`curl -H "Authorization: Basic YW5hOmh1bnRlcjI=" x`:       `curl -H "Authorization: Basic [redacted]" x`,
		"PGPASSWORD='two words' psql":                             "PGPASSWORD=[redacted] psql",
		"AWS_SECRET_ACCESS_KEY=" + random[:20] + "/+" + " deploy": "AWS_SECRET_ACCESS_KEY=[redacted] deploy",
		`{"apiKey": "` + random[:12] + `"}`:                       `{"apiKey": [redacted]}`,
		"Authorization: Basic dXNlcjpwYXNz":                       "Authorization: Basic [redacted]",
		"curl -s -u admin:hunter2 x; mysql -uroot -phunter2":      "curl -s -u admin:[redacted] x; mysql -uroot -p[redacted]",
		`-d "{\"password\":\"swordfish\"}"`:                       `-d "{\"password\":[redacted]}"`,
		"postgres://app:S3cr/3t@db.acme.io":                       "postgres://app:[redacted]@db.acme.io",
		"DB_PASS=S3&cr;t ENCRYPTION_KEY=" + random[:16]:           "DB_PASS=[redacted] ENCRYPTION_KEY=[redacted]",
		`password := "correct horse"`:                             "password := [redacted]",
		"mysql --password hunter2 db":                             "mysql --password [redacted] db",
		"https://hooks.slack.com/services/T0/B0/" + random[:24]:   "https://hooks.slack.com/[redacted]",
	}
}

func TestSecretsGo(t *testing.T) {
	for text, want := range samples() {
		if got := Text(text); got != want {
			t.Errorf("%q\ngave %q\nwant %q", text, got, want)
		}
		if got, err := Value([]string{"<kept>", text}); err != nil || !slices.Equal(got, []string{"<kept>", want}) {
			t.Errorf("in JSON, %q gave %q, %v", text, got, err)
		}
	}
}

func TestAllElseStays(t *testing.T) {
	for _, text := range []string{
		"task-0123456789abcdef0123456789", "docs/sk-learn-upgrade-notes-for-version-2.md", "sk-ecdsa-sha2-nistp256@openssh.com AAAA",
		"ssh://git@github.com/a/b.git", "http://localhost:8080/users/@me", "https://user:${PASSWORD}@db.acme.io", "npm_config_registry",
		"unexpected token: comma", "Reject an empty password", "password: required", "TOKEN=$CI_TOKEN make", "use --token -h",
		"TestToken/bearer scheme", "the bearer authentication header", "-----BEGIN SSH SIGNATURE-----\nU1NI\n-----END SSH SIGNATURE-----",
		"9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08", "internal/token/token.go:12: got 3", "max_token=4096",
		"sk-PROJ-1234-fix-the-greeting", "test_login/token=expired", "Add a --token option", "csrf_token=false", "use_password=None",
		"Refresh token: internal/auth/v2.go", "docker://node:20@sha256:9f86d0", "http://localhost:8080?email=ann@acme.io",
		"http://localhost:8080/ann@acme.io", "mysql -h db --port 3306", "primary_key=True",
	} {
		if got := Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestWhatIsCertain(t *testing.T) {
	for text, want := range map[string]bool{
		"ghp_" + strings.Repeat("aB3", 12): true, "postgres://app:hunter2@db.acme.io/x": true,
		"postgres://app:test@localhost/x": false, "postgres://app:test@db:5432/x": false, "PASSWORD=test": false,
		"sk_" + "test_" + strings.Repeat("aB3", 8): false,
	} {
		if found := Find(text); len(found) != 1 || found[0].Certain != want {
			t.Errorf("%q: %+v", text, found)
		}
	}
}

// The time for each byte should not grow with the size, whatever the text repeats.
func BenchmarkRepeats(b *testing.B) {
	for _, unit := range []string{"plain ", "sk-", "token=$a", "eyJ-", "://a:", "curl ", "password="} {
		for _, size := range []int{24 << 10, 240 << 10} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprint(unit, size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Text(text)
				}
			})
		}
	}
}

func FuzzText(f *testing.F) {
	for text := range samples() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		clean := Text(text)
		doc, _ := json.Marshal(text) // A string always marshals.
		var got string
		if err := json.Unmarshal(JSON(doc), &got); err != nil || got != clean || Text(clean) != clean {
			t.Errorf("%q gave %q, and in JSON %q, %v", text, clean, got, err)
		}
	})
}
