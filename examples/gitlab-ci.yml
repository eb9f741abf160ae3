# Add to .gitlab-ci.yml. docs/ci.md explains it.
#
# Variables: SURETY_SOURCE and SURETY_COMMIT say which Surety to build.
# SURETY_VERIFIER_KEY is optional; make it a protected variable of the type File.
surety:
  image: golang:1.26 # With whatever else your checks need.
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: "0"
  before_script:
    - git clone --quiet "$SURETY_SOURCE" /tmp/surety
    - git -C /tmp/surety checkout --quiet "$SURETY_COMMIT"
    - go install -C /tmp/surety ./cmd/surety
  script:
    # A fork's pipeline runs in the fork. The policy and the ledger are the target's.
    - |
      git config --remove-section remote.upstream 2>/dev/null || true
      if [ "${CI_MERGE_REQUEST_PROJECT_URL:-$CI_PROJECT_URL}" = "$CI_PROJECT_URL" ]; then
        git remote add upstream "$CI_REPOSITORY_URL"
      else
        git remote add upstream "$CI_MERGE_REQUEST_PROJECT_URL.git"
      fi
    - git fetch --quiet --prune upstream
    - surety verify --ci --rev HEAD --summary surety.md --code-quality surety.json
  after_script:
    # The job's token may push only where the project's settings allow it.
    - surety sync || true
  artifacts:
    when: always
    expose_as: Surety
    paths: [surety.md]
    reports:
      codequality: surety.json
