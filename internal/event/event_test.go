package event

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func format(t *testing.T, h Header, body Body) (Event, []byte) {
	t.Helper()
	data, _ := json.Marshal(body) // Format refuses what that leaves after an error.
	h.Type = body.Type()
	e, line, err := Format(h, "salt", data)
	if err != nil {
		t.Fatal(err)
	}
	return e, line
}

// frame builds a line by hand, as another release would. The header has a %s
// for the body's digest.
func frame(header, body string) []byte {
	header = fmt.Sprintf(header, Sum([]byte(body)))
	return fmt.Appendf(nil, `{"id":"%s","header":%s,"body":%s}`, Sum([]byte(header)), header, body)
}

func TestParseReturnsWhatFormatWrote(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (s string) {
		pieces := []string{"a", " ", "\n", "\r", "\x00", `"`, `\`, "<&>", "\u2028", "é", "😀", `,"body":null}`}
		for range random.IntN(8) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 500 {
		h := Header{
			Writer: text(), Seq: random.Int64(), Lamport: random.Int64(), Seen: []Head{{text(), random.Int64(), Sum(nil)}}[:random.IntN(2)],
			Time:  time.Unix(random.Int64N(1<<33), random.Int64N(1e9)).In(time.FixedZone("", 3600*random.IntN(12))),
			Actor: Actor{Kind: ByAgent, Session: text()},
		}
		body := Answer{Question: Ask(AskPolicy, Policy{Text: text()}), Words: text()}
		e, line := format(t, h, body)
		got, err := Parse(line)
		if err != nil || !reflect.DeepEqual(got, e) || !reflect.DeepEqual(got.Body(), body) || bytes.ContainsAny(line, "\n\x00") {
			t.Fatalf("%s\nread as %+v, %v", line, got, err)
		}
		if _, again := format(t, got.Header, got.Body()); !bytes.Equal(again, line) {
			t.Fatalf("%s\nwas written again as\n%s", line, again)
		}
	}
}

func TestEveryChangedBitIsNoticed(t *testing.T) {
	_, line := format(t, Header{Writer: "ab", Seq: 1, Actor: Surety()}, Policy{Text: "checks: {}"})
	for i := range 8 * len(line) {
		bad := bytes.Clone(line)
		bad[i/8] ^= 1 << (i % 8)
		if _, err := Parse(bad); err == nil {
			t.Errorf("accepted %s", bad)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	const header, body = `{"v":1,"type":"policy","body_digest":"%s"}`, `{"salt":"s","data":{}}`
	good := string(frame(header, body))
	for _, c := range [][2]string{
		{"", "not an event"},
		{good + "\r", "not framed"},
		{strings.Replace(good, `,"body"`, `, "body"`, 1), "not framed"},
		{strings.Replace(good, `,"body"`, `,"more":1,"body"`, 1), "not framed"},
		{strings.Replace(good, `,"body"`, `,"body":null,"body"`, 1), "not framed"},
		{string(frame(`{"v":2,"body_digest":"%s"}`, body)), "upgrade Surety"},
		{string(frame(`{"v":1,"seq":"x","body_digest":"%s"}`, body)), "header is malformed"},
		{string(frame(header, `[]`)), "body is malformed"},
		{string(frame(header, `{"data":"`+strings.Repeat("x", MaxSize)+`"}`)), "over the limit"},
	} {
		if _, err := Parse([]byte(c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.200s: got %v, want %q", c[0], err, c[1])
		}
	}
	if _, _, err := Format(Header{}, "", bytes.Repeat([]byte("1"), MaxSize)); err == nil {
		t.Error("Format wrote what Parse would refuse")
	}
}

func TestUnknownTypesAndFieldsAreKept(t *testing.T) {
	const data = `{"text":"t","later":[1]}`
	for kind, want := range map[string]Body{"policy": Policy{Text: "t"}, "forecast": nil} {
		e, err := Parse(frame(`{"v":1,"later":true,"type":"`+kind+`","body_digest":"%s"}`, `{"salt":"s","data":`+data+`}`))
		if err != nil || e.Type != kind || string(e.Data) != data || !reflect.DeepEqual(e.Body(), want) {
			t.Errorf("%s: %+v, %v", kind, e, err)
		}
	}
}

func TestWithdrawnBodyKeepsTheID(t *testing.T) {
	e, line := format(t, Header{}, Policy{Text: "secret"})
	got, err := Parse(Withdraw(line))
	if _, ok := As[Policy](got); err != nil || got.ID != e.ID || got.Data != nil || got.Body() != nil || ok {
		t.Errorf("%+v, %v", got, err)
	}
	if other, _, _ := Format(Header{}, "pepper", e.Data); other.BodyDigest == e.BodyDigest {
		t.Error("the body can be guessed from its digest")
	}
}

func TestEveryTypeHasABody(t *testing.T) {
	for _, kind := range Types() {
		if body := (Event{Header: Header{Type: kind}, Data: json.RawMessage(`{}`)}).Body(); body == nil || body.Type() != kind {
			t.Errorf("%s decodes to %T", kind, body)
		}
		if body := (Event{Header: Header{Type: kind}, Data: json.RawMessage(`[]`)}).Body(); body != nil {
			t.Errorf("a malformed %s decodes", kind)
		}
	}
}

// Stored ids and signatures depend on these bytes.
func TestDerivedBytesNeverChange(t *testing.T) {
	q := Ask(AskPolicy, Policy{Text: "a<b", Prev: "p"})
	digest := Sum([]byte(`7:request,6:policy,30:{"text":"a\u003cb","prev":"p"},`))
	got := []string{
		q.ID(), string(Answer{Question: q, Approved: true, After: "e", Words: "yes\n"}.Signed()),
		string(Answer{Question: q}.Signed()), string(Policy{Text: "t", Prev: "p", Commit: "c"}.Version()),
	}
	want := []string{
		"q-" + string(digest[:10]), "surety answer v1\n" + string(digest) + "\napprove\ne\nyes\n",
		"surety answer v1\n" + string(digest) + "\ndecline\n\n", string(Sum([]byte("6:policy,1:p,1:t,"))),
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestActorIs(t *testing.T) {
	agent := Actor{Kind: ByAgent, Harness: "claude", Model: "m1", Session: "s1"}
	for _, c := range []struct {
		a, b Actor
		want bool
	}{
		{agent, Actor{Kind: ByAgent, Harness: "claude", Model: "m2", Session: "s1"}, true},
		{agent, Actor{Kind: ByAgent, Harness: "claude", Model: "m1", Session: "s2"}, false},
		{agent, Actor{Kind: ByAgent, Harness: "claude"}, false},
		{Actor{Kind: ByPerson, Name: "Ana"}, Actor{Kind: ByPerson, Name: "Ana"}, true},
		{Actor{Kind: ByPerson, Name: "Ana"}, Actor{Kind: ByAgent, Name: "Ana"}, false},
	} {
		if c.a.Is(c.b) != c.want || c.b.Is(c.a) != c.want {
			t.Errorf("%+v is %+v: want %v", c.a, c.b, c.want)
		}
	}
}
