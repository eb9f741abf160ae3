package sshkey

import (
	"bytes"
	"errors"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

// A Private is a key that a machine signs with: it has no passphrase, and needs
// no other program.
type Private struct {
	signer ssh.Signer
}

// ParsePrivate reads a key as ssh-keygen or openssl writes it. The error never
// quotes the text.
func ParsePrivate(text []byte) (*Private, error) {
	text = bytes.ReplaceAll(bytes.TrimPrefix(text, []byte("\uFEFF")), []byte("\r\n"), []byte("\n"))
	raw, err := ssh.ParseRawPrivateKey(append(bytes.TrimSpace(text), '\n'))
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return nil, errors.New("the key has a passphrase; make one without, with `ssh-keygen -t ed25519 -N ''`")
	} else if err != nil {
		return nil, errors.New("this is not a private key; give the whole of the file that `ssh-keygen -t ed25519` writes, not its .pub")
	}
	signer, err := ssh.NewSignerFromKey(raw)
	return &Private{signer}, err
}

// Public returns the other half.
func (p *Private) Public() Public { return Public{p.signer.PublicKey()} }

// Sign returns an armoured signature that Verify accepts.
func (p *Private) Sign(message []byte) (string, error) {
	sig, err := sshsig.Sign(bytes.NewReader(message), p.signer, sshsig.HashSHA512, namespace)
	if err != nil {
		return "", err
	}
	return string(sshsig.Armor(sig)), nil
}
