# Checks a fork's entries as data. With pull_request_target, both this file and the code that it
# runs are the base branch's, so a fork can change neither. Nothing of the fork's is ever run.
name: Entries
on:
  pull_request_target:
    paths: ["results/**"]
permissions:
  contents: read
jobs:
  verify:
    if: github.event.pull_request.head.repo.full_name != github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          path: base
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          path: submitted
          persist-credentials: false
      - uses: actions/setup-python@v5
        with: { python-version: "3.15" }
      - name: Nothing changes outside results/. Rebase if the base branch has moved on.
        run: |
          outside() { git -C "$1" ls-tree HEAD | grep -vP '\tresults$'; }
          diff <(outside base) <(outside submitted)
      - run: pip install ./base
      - run: python -P base/tools/check_submission.py base/results submitted/results
