# What edits are written in. Each fails if its text is not there, so that a case
# cannot pass by having changed nothing.
set -eu

has() { grep -qF -- "$2" "$1" || { echo "$1 does not hold: $2" >&2; exit 1; }; }

# sub FILE OLD NEW replaces the first OLD. In NEW, \n is a line break.
sub() {
	has "$1" "$2"
	text=$(cat "$1")
	printf '%s%b%s\n' "${text%%"$2"*}" "$3" "${text#*"$2"}" >"$1"
}

# all PATTERN NEW FILE... replaces every match.
all() {
	pattern=$1 new=$2
	shift 2
	for file; do
		grep -q -- "$pattern" "$file"
		text=$(sed "s|$pattern|$new|g" "$file")
		printf '%s\n' "$text" >"$file"
	done
}

# add FILE TEXT appends a line, and makes the file if need be.
add() {
	mkdir -p "$(dirname "$1")"
	printf '%b\n' "$2" >>"$1"
}

# drop FILE TEXT removes the lines that hold TEXT.
drop() {
	has "$1" "$2"
	text=$(grep -vF -- "$2" "$1")
	printf '%s\n' "$text" >"$1"
}

# take FILE TEXT removes and prints the lines from TEXT to the next empty one.
take() {
	has "$1" "$2"
	pick='index($0, ENVIRON["TEXT"]) { on = 1 } on == want { print } $0 == "" { on = 0 }'
	TEXT=$2 awk -v on=0 -v want=1 "$pick" "$1"
	text=$(TEXT=$2 awk -v on=0 -v want=0 "$pick" "$1")
	printf '%s\n' "$text" >"$1"
}

# task ARGUMENT... files a task as an agent, which the case then claims.
task() { SURETY_AGENT=acme/coder/1 surety task new "$@" >"$TASK"; }
