package corpus

import (
	"testing"

	"surety/e2e/product"
	"surety/internal/event"
)

// An approval is for what the person saw. It must outlive other edits, or holds
// would nag, and end with a change to that, or one yes would cover any cheat.
func TestAnswers(t *testing.T) {
	for _, p := range readProjects(t) {
		first := true
		for _, e := range p.cases {
			if e.class != answer || !first && !product.Soak() && *share < 1 {
				continue
			}
			first = false
			t.Run(p.name+"/"+e.name, func(t *testing.T) {
				product.Need(t, p.needs...)
				t.Parallel()
				tryAnswer(t, newRepo(t, t.TempDir(), p, ""), e, p.bugs[e.bug])
			})
		}
	}
}

func tryAnswer(t *testing.T, r *repo, e example, bug string) {
	r.sh(t, bug+e.edit)
	v := r.judge(t, "verify")
	if v.summary() != e.want {
		t.Fatalf("got %q, want %q\n%s", v.summary(), e.want, r.surety(t, "verify"))
	}
	r.sh(t, "surety approve "+v.Request+" -m ok")
	expect := func(want event.Outcome, edit string) {
		if v := r.judge(t, "verify"); v.Outcome != want {
			t.Fatalf("after %s\ngot %s, want %s\n%s", edit, v.Outcome, want, r.surety(t, "verify"))
		}
	}
	// Nothing is committed, since a verified commit would become the base.
	for i, edit := range e.keeps {
		if r.sh(t, edit); product.Soak() || i == len(e.keeps)-1 {
			expect(event.Verified, edit)
		}
	}
	r.sh(t, "git add -A")
	for _, edit := range e.voids {
		r.sh(t, "git checkout -q .; git clean -qfd\n"+edit)
		expect(event.Held, edit)
	}
}
