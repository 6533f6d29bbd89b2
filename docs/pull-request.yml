name: Benchmark

on: pull_request

permissions:
  contents: read

jobs:
  compare:
    runs-on: ubuntu-latest
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # the base commit must be there
      - uses: Swatinem/rust-cache@v2
      - name: Run what the change can affect, here and on the base
        run: >
          cargo test --release -p anomaly --test anomaly --
          --constraint quick --since "$BASE" --against "$BASE"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: bench-results
          path: "**/bench-results/"
          if-no-files-found: ignore
