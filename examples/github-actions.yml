# Save as .github/workflows/surety.yml. docs/ci.md explains it.
name: Surety

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: write # For the ledger. A fork's pull request can only read.

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0

      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"

      # Set up here whatever else your checks need.

      - name: Install Surety
        env:
          SOURCE: ${{ vars.SURETY_SOURCE }} # The URL that you clone Surety from.
          COMMIT: ${{ vars.SURETY_COMMIT }}
        run: |
          git clone --quiet "$SOURCE" "$RUNNER_TEMP/surety"
          git -C "$RUNNER_TEMP/surety" checkout --quiet "$COMMIT"
          go install -C "$RUNNER_TEMP/surety" ./cmd/surety

      - name: Verify
        env:
          # Optional. A pull request can edit this file, so only merged work gets the key.
          SURETY_VERIFIER_KEY: ${{ github.event_name == 'push' && secrets.SURETY_VERIFIER_KEY || '' }}
        run: surety verify --ci --rev HEAD

      - name: Share the record
        if: ${{ !cancelled() && (github.event_name == 'push' || github.event.pull_request.head.repo.full_name == github.repository) }}
        continue-on-error: true
        run: surety sync
