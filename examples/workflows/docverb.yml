name: docverb
on:
  pull_request:
  push: { branches: [main] } # warms the cache
permissions: { contents: read, pull-requests: write }
jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/docverb@main
