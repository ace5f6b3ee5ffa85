# Checks submitted entries as data, with the base branch's code. No entrant's code runs.
name: Entries
on:
  pull_request:
    paths: ["results/**"]
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          path: submitted
          sparse-checkout: results
          persist-credentials: false
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - run: pip install ./base
      - name: Tracks, references and statuses are the maintainers' to change
        if: github.event.pull_request.head.repo.full_name != github.repository
        working-directory: base/results
        run: |
          for file in tracks.toml reproduced.json */references.json; do
            cmp "$file" "../../submitted/results/$file"
          done
      - run: arraybench verify submitted/results
      - name: The leaderboard follows from the entries
        run: |
          arraybench leaderboard submitted/results > /dev/null
          git -C submitted diff --exit-code
