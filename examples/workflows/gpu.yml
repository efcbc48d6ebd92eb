name: docverb
on:
  pull_request:
  push: { branches: [main] } # warms the cache
permissions: { contents: read, pull-requests: write }
jobs:
  review:
    runs-on: gpu # the label of your GPU runner
    steps:
      - uses: OWNER/docverb@main
        with:
          device: cuda
