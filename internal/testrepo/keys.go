package testrepo

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/pem"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
)

// SSHKey makes a key with no passphrase, of a kind that ssh-keygen -t takes.
// It returns the private key's file and the public key's line.
func SSHKey(t testing.TB, kind string) (file, public string) {
	t.Helper()
	Need(t, "ssh-keygen")
	r := &Repo{tempDir(t), t}
	r.run("ssh-keygen", "-q", "-t", kind, "-N", "", "-C", "test", "-f", "key")
	line, err := os.ReadFile(r.Path("key.pub"))
	must(t, err)
	return r.Path("key"), strings.TrimSpace(string(line))
}

// SecurityKey stands in for a hardware key, which no test machine has. It
// returns the public key's line, and a function that signs as ssh-keygen -Y
// sign -n surety would with such a key.
func SecurityKey(t testing.TB) (public string, sign func(message []byte, touched bool) string) {
	t.Helper()
	half, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	const kind, application = ssh.KeyAlgoSKED25519, "ssh:"
	key := wire(kind, string(half), application)
	return kind + " " + base64.StdEncoding.EncodeToString([]byte(key)), func(message []byte, touched bool) string {
		flagsAndCounter := []byte{0, 0, 0, 0, 1}
		if touched {
			flagsAndCounter[0] = 1
		}
		hash, site := sha512.Sum512(message), sha256.Sum256([]byte(application))
		signed := sha256.Sum256([]byte("SSHSIG" + wire("surety", "", "sha512", string(hash[:]))))
		signature := wire(kind, string(ed25519.Sign(private, slices.Concat(site[:], flagsAndCounter, signed[:])))) + string(flagsAndCounter)
		blob := "SSHSIG\x00\x00\x00\x01" + wire(key, "surety", "", "sha512", signature)
		return string(pem.EncodeToMemory(&pem.Block{Type: "SSH SIGNATURE", Bytes: []byte(blob)}))
	}
}

// wire encodes strings as SSH does, each after its length.
func wire(fields ...string) (s string) {
	for _, field := range fields {
		s += string(ssh.Marshal(struct{ S string }{field}))
	}
	return s
}
