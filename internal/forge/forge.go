// Package forge knows the CI of GitHub and GitLab: what their variables say of
// a run, and how to point at a line of a pull request.
package forge

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// A Run is one job. Its fields are empty where nothing says.
type Run struct {
	GitHub bool
	// Name is that of the pull request, or else of the branch.
	Name string
	// Target is the branch that a pull request is for.
	Target string
	// Summary is the file whose Markdown the job's page shows.
	Summary string
}

// Detect reads the environment.
func Detect(getenv func(string) string) Run {
	r := Run{GitHub: getenv("GITHUB_ACTIONS") == "true", Summary: getenv("GITHUB_STEP_SUMMARY")}
	r.Target = cmp.Or(getenv("GITHUB_BASE_REF"), getenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"), getenv("CI_DEFAULT_BRANCH"))
	r.Name = cmp.Or(strings.TrimPrefix(strings.TrimPrefix(getenv("GITHUB_REF"), "refs/heads/"), "refs/"), getenv("CI_COMMIT_REF_NAME"))
	if id := getenv("CI_MERGE_REQUEST_IID"); id != "" {
		r.Name = "merge-requests/" + id
	}
	return r
}

// A Level is how much an annotation matters.
type Level string

// The levels.
const (
	Error   Level = "error"
	Warning Level = "warning"
)

// An Annotation is a message about a line, a file, or with no Path the whole change.
type Annotation struct {
	Level Level  `json:"level"`
	Path  string `json:"path,omitempty"`
	Line  int    `json:"line,omitempty"`
	Title string `json:"title"`
	Text  string `json:"text"`
}

// Quote calls write, whose lines GitHub's runner then takes for text even where
// they look like its commands.
func Quote(w io.Writer, write func()) {
	token := rand.Text()
	fmt.Fprintf(w, "::stop-commands::%s\n", token)
	write()
	fmt.Fprintf(w, "::%s::\n", token)
}

// Commands writes annotations as the workflow commands of GitHub Actions.
func Commands(w io.Writer, annotations []Annotation) {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	for _, a := range annotations {
		properties := "title=" + property.Replace(a.Title)
		if a.Path != "" {
			properties += fmt.Sprintf(",file=%s,line=%d", property.Replace(a.Path), max(a.Line, 1))
		}
		fmt.Fprintf(w, "::%s %s::%s\n", a.Level, properties, data.Replace(a.Text))
	}
}

type issue struct {
	Description string `json:"description"`
	CheckName   string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

// CodeQuality returns annotations as GitLab's Code Quality report. That needs a
// file for each, so those with none are put at the top of fallback.
func CodeQuality(annotations []Annotation, fallback string) []byte {
	issues := []issue{}
	for _, a := range annotations {
		first, _, _ := strings.Cut(a.Text, "\n")
		i := issue{Description: a.Title + ": " + first, CheckName: "surety", Severity: map[Level]string{Error: "blocker", Warning: "major"}[a.Level]}
		i.Location.Path, i.Location.Lines.Begin = cmp.Or(a.Path, fallback), max(a.Line, 1)
		i.Fingerprint = fmt.Sprintf("%x", sha256.Sum256([]byte(i.Description+"\x00"+a.Path)))
		issues = append(issues, i)
	}
	data, _ := json.MarshalIndent(issues, "", "  ") // Strings and numbers always marshal.
	return append(data, '\n')
}
