# Gates a pull request on a lit suite. Copy it to .github/workflows/.
name: Back-end gate

on:
  pull_request:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # The pull request's merge commit, and the base that it was merged into.
          fetch-depth: 2

      # In your own project, build your compiler here and install rlit from wherever you keep it.
      - name: Install rlit
        run: cargo install --locked --path .

      - name: Run the gate
        run: rlit --gate --base HEAD^ --report-dir gate-report suites

      - name: Keep the reports
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: gate-report
          path: gate-report
