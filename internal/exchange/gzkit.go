package exchange

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"surety/internal/event"
	"surety/internal/fail"
	"surety/internal/redact"
	"surety/internal/yamlfile"
)

const (
	gzkitSource = "gzkit"
	gzkitSchema = "gzkit.ledger.v1"

	maxLines = 200_000
	// maxLine lets a record fit in an event even if every character is escaped,
	// and is repeated as its subject.
	maxLine  = 256 << 10
	maxDepth = 64
)

func parseGzkit(name string, data []byte) ([]event.Imported, error) {
	text := yamlfile.Text(data)
	if strings.Count(strings.TrimSpace(text), "\n") >= maxLines {
		return nil, fail.Usagef("%s: it has more than the limit of %d lines; split it and import each part", name, maxLines)
	}
	var records []event.Imported
	repeats, number := map[event.Digest]int{}, 0
	for line := range strings.Lines(text) {
		number++
		// Files that were joined keep a byte order mark at each seam.
		if line = strings.Trim(line, "\uFEFF \t\n"); line == "" {
			continue
		}
		r, err := parseRecord(line)
		if err != nil {
			return nil, fail.Usagef("%s:%d: %w\nnothing was imported; mend or remove that line and try again", name, number, err)
		}
		// Equal records are told apart by their count, which a longer file keeps.
		content := r.Key
		repeats[content]++
		r.Key = event.SumOf("import", gzkitSource, string(content), strconv.Itoa(repeats[content]))
		records = append(records, r)
	}
	if len(records) == 0 {
		return nil, fail.Usagef("%s: it holds no records; give a gzkit project's ledger.jsonl", name)
	}
	return records, nil
}

// parseRecord returns a line's record, whose Key is as yet only the digest of its content.
func parseRecord(line string) (r event.Imported, err error) {
	members, err := parseObject(line)
	if err != nil {
		return r, err
	}
	var schema, stamp string
	for _, field := range []struct {
		name string
		into *string
	}{{"schema", &schema}, {"event", &r.Kind}, {"id", &r.Subject}, {"ts", &stamp}} {
		if *field.into, _ = members[field.name].(string); *field.into == "" {
			return r, fmt.Errorf("a gzkit record needs a string %q", field.name)
		}
	}
	if schema != gzkitSchema {
		return r, fmt.Errorf("its schema is %.40q, and only %s is known", redact.Text(schema), gzkitSchema)
	}
	r.Time, err = time.Parse(time.RFC3339, strings.Replace(stamp, " ", "T", 1))
	if r.Time = r.Time.UTC(); err != nil || r.Time.Year() < 0 || r.Time.Year() > 9999 {
		return r, fmt.Errorf("its ts is %.40q, not a time with a zone such as 2026-01-31T09:30:00+00:00", redact.Text(stamp))
	}
	// Secrets go before the key is made, or a weak one could be guessed from it.
	r.Source, r.Record = gzkitSource, redacted(members)
	members["ts"] = r.Time.Format(time.RFC3339Nano)
	r.Key = event.Sum(redacted(trimNumbers(members)))
	return r, nil
}

// redacted returns the JSON of a value, with its members sorted.
func redacted(value any) []byte {
	doc, _ := json.Marshal(value) // What was decoded always marshals.
	return redact.JSON(doc)
}

// trimNumbers drops, in place, the zeros that end a fraction: tools differ on 1.0 and 1.
func trimNumbers(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for name, member := range v {
			v[name] = trimNumbers(member)
		}
	case []any:
		for i, item := range v {
			v[i] = trimNumbers(item)
		}
	case json.Number:
		if text := string(v); strings.Contains(text, ".") && !strings.ContainsAny(text, "eE") {
			return json.Number(strings.TrimSuffix(strings.TrimRight(text, "0"), "."))
		}
	}
	return value
}

// parseObject keeps numbers as they are spelt, so that none is rounded.
func parseObject(line string) (map[string]any, error) {
	switch {
	case len(line) > maxLine:
		return nil, fmt.Errorf("the line is longer than the limit of %d KiB", maxLine>>10)
	case !utf8.ValidString(line):
		return nil, errors.New("the line is not UTF-8")
	case strings.HasPrefix(line, "<<<<<<<"):
		return nil, errors.New("a merge conflict starts here")
	case line[0] != '{':
		return nil, errors.New("the line is not a JSON object")
	}
	var members map[string]any
	decoder := json.NewDecoder(strings.NewReader(line))
	decoder.UseNumber()
	switch err := decoder.Decode(&members); {
	case err != nil:
		return nil, fmt.Errorf("the line is not a whole JSON object: %w", err)
	case decoder.InputOffset() != int64(len(line)):
		return nil, errors.New("more follows the record, and each needs a line of its own")
	case depth(members) > maxDepth:
		return nil, fmt.Errorf("the record is nested deeper than the limit of %d", maxDepth)
	}
	return members, nil
}

func depth(value any) (below int) {
	switch v := value.(type) {
	case map[string]any:
		for _, member := range v {
			below = max(below, depth(member))
		}
	case []any:
		for _, item := range v {
			below = max(below, depth(item))
		}
	default:
		return 0
	}
	return below + 1
}
