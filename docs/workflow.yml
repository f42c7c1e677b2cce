# Copy this file to .github/workflows/ffcheck.yml, and change the three places marked CHANGE.
name: ffcheck

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

env:
  # CHANGE: the git URL and the tag that you get ffcheck from.
  FFCHECK_URL: https://example.com/ffcheck.git
  FFCHECK_TAG: main

jobs:
  install:
    runs-on: ubuntu-latest
    steps:
      - run: git clone --depth 1 --branch "$FFCHECK_TAG" "$FFCHECK_URL" .
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go build -o bin/ ./cmd/ffcheck
      - uses: actions/upload-artifact@v6
        with:
          name: ffcheck
          path: bin/ffcheck

  check:
    needs: install
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          name: ffcheck
          path: ${{ runner.temp }}
      # CHANGE: build your library, and put your harness's command after the "--".
      # To stay green on old bugs, add --known-failures known-failures.json.
      - name: Check one shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          # A push gets the same cases every time. Each night gets new ones, the same for all its shards.
          SEED: ${{ github.event_name == 'schedule' && github.run_id || 1 }}
        run: |
          chmod +x "$RUNNER_TEMP/ffcheck"
          "$RUNNER_TEMP/ffcheck" check --seed "$SEED" --shard "$SHARD" --out results -- python3 harness.py
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: results/results.json

  merge:
    needs: check
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v7
      - name: Merge the shards
        run: |
          chmod +x ffcheck/ffcheck
          ffcheck/ffcheck report shard-*/results.json --out report
      - if: ${{ !cancelled() }}
        run: cat report/report.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: report
          path: report

  # For an evaluator in Go. Delete this job otherwise.
  fuzz:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: false
      - id: corpus
        run: echo "path=$(go env GOCACHE)/fuzz" >> "$GITHUB_OUTPUT"
      # A cache cannot be changed, so each night restores the newest and saves another.
      - uses: actions/cache/restore@v5
        with:
          path: ${{ steps.corpus.outputs.path }}
          key: fuzz-corpus-${{ github.run_id }}
          restore-keys: fuzz-corpus-
      # CHANGE: the test that calls fuzz.Run, and its package.
      - run: go test -run '^$' -fuzz '^FuzzConformance$' -fuzztime 30m -fuzzminimizetime 1x .
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() }}
        with:
          path: ${{ steps.corpus.outputs.path }}
          key: fuzz-corpus-${{ github.run_id }}
      - uses: actions/upload-artifact@v6
        if: failure()
        with:
          name: fuzz-failures
          path: testdata
