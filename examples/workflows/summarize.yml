# Answers /summarize on pull requests. It takes effect once it is on the default branch.
name: docverb summarize

on:
  issue_comment:
    types: [created]
  pull_request_review_comment:
    types: [created]

permissions:
  contents: read
  pull-requests: write

jobs:
  summarize:
    # This only spares a runner. docverb itself checks the command, and who sent it.
    if: >-
      contains(github.event.comment.body, '/summarize')
      && github.event.comment.user.type != 'Bot'
      && (github.event.issue.pull_request || github.event.pull_request)
    # Two runs at once could each post a first answer. Each review thread has an answer, and so a group, of its own.
    concurrency: >-
      docverb-summarize-${{ github.event.issue.number || github.event.comment.in_reply_to_id || github.event.comment.id }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      # No checkout: docverb fetches the commits itself, and runs none of their code.
      - uses: OWNER/docverb@main
