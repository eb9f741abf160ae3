package sandbox

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
)

const secretNames = `
	.ssh .gnupg .password-store .pki .local/share/keyrings .local/share/python_keyring
	.config/op .config/sops .config/age .vault-token Library/Keychains

	.netrc .git-credentials .config/git/credentials .config/gh .config/glab-cli .config/hub

	.aws .azure .config/gcloud .boto .s3cfg .oci .config/doctl .config/rclone .fly
	.docker .config/containers/auth.json .kube .config/helm/registry
	.terraform.d/credentials.tfrc.json .pulumi/credentials.json .pgpass .my.cnf

	.pypirc .config/pypoetry/auth.toml .local/share/uv/credentials .gem/credentials
	.cargo/credentials .cargo/credentials.toml .m2/settings-security.xml
	.cache/huggingface/token .huggingface

	.claude .claude.json .config/claude .codex .gemini .copilot .config/github-copilot
	.cursor .config/cursor .config/opencode .local/share/opencode .pi

	.bash_history .zsh_history .mozilla .config/google-chrome .config/chromium`

// Secrets returns the keys and credential stores under a home folder, whether
// they exist or not. The npm settings are among them only when they hold a
// login, since they also say which registry to install from.
func Secrets(home string) []string {
	if home == "" {
		return nil
	}
	var paths []string
	for name := range strings.FieldsSeq(secretNames) {
		paths = append(paths, filepath.Join(home, name))
	}
	npmrc := filepath.Join(home, ".npmrc")
	if text, _ := os.ReadFile(npmrc); bytes.Contains(text, []byte("_auth")) || bytes.Contains(text, []byte("_password")) {
		paths = append(paths, npmrc)
	}
	return paths
}
