# Posts on pull requests from forks, whose own runs get a read-only token. It never checks out or runs their code.
name: docverb for forks
on:
  workflow_run: { workflows: [docverb], types: [completed] }
permissions: { contents: read, pull-requests: write }
jobs:
  review:
    if: github.event.workflow_run.head_repository.fork
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/docverb@main
