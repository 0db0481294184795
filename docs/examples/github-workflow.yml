# Copy this to .github/workflows/assay.yml in your backend's repository, and fill in the two steps marked "Yours".
# A pull request fails if it has a finding that main has not, or has lost support that main has.
name: assay

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  actions: read # To fetch main's report.

env:
  BACKEND: plugin:tools/libmine.so,name=mine

defaults:
  run:
    shell: bash

jobs:
  build:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - uses: actions/checkout@v5
      - name: Yours - put Assay's package in tools/
        run: mkdir -p tools && cp third_party/assay*.deb tools/
      - name: Yours - build your backend into tools/
        run: |
          apt-get update && apt-get install -y gcc ./tools/assay*.deb
          gcc -shared -fPIC -O2 -o tools/libmine.so plugin.c -lm
      - uses: actions/upload-artifact@v6
        with:
          name: tools
          path: tools

  check:
    needs: build
    runs-on: ubuntu-24.04
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          name: tools
          path: tools
      - run: apt-get update && apt-get install -y ./tools/assay*.deb
      # Findings are judged after the merge, so status 1 is no failure here. Add --known FILE if you keep one.
      - name: Check one shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: assay check --backend "$BACKEND" --shard "$SHARD" --out shard || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard
          retention-days: 3

  baseline:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-24.04
    outputs:
      run: ${{ steps.find.outputs.run }}
    steps:
      - name: Find main's latest report
        id: find
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          run=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=assay-main&per_page=100" --jq '
            [.artifacts[] | select(.expired | not) | .workflow_run
              | select(.head_branch == "main" and .head_repository_id == .repository_id) | .id] | max // ""')
          echo "run=$run" >> "$GITHUB_OUTPUT"

  # It runs after a failed shard too, and then names it.
  report:
    needs: [build, check, baseline]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: tools
          path: tools
      - run: apt-get update && apt-get install -y ./tools/assay*.deb
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
      - name: Merge the shards
        id: merge
        run: |
          status=0
          assay report merge shard-* --out assay-out || status=$?
          echo "status=$status" >> "$GITHUB_OUTPUT"
          [ "$status" -le 1 ]
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ github.event_name == 'push' && 'assay-main' || 'assay-report' }}
          path: assay-out
      - if: needs.baseline.outputs.run
        uses: actions/download-artifact@v7
        with:
          name: assay-main
          path: baseline
          run-id: ${{ needs.baseline.outputs.run }}
          github-token: ${{ github.token }}
      # With no report of main's to compare with, the run's own status decides.
      - name: Compare with main, and write the summary
        env:
          status: ${{ steps.merge.outputs.status }}
        run: |
          if [ -d baseline ]; then
            status=0
            assay report diff baseline assay-out --markdown >> "$GITHUB_STEP_SUMMARY" || status=$?
          fi
          cat assay-out/report.md >> "$GITHUB_STEP_SUMMARY"
          exit "$status"
