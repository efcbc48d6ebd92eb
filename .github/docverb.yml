# The demo's files have deliberate mistakes.
exclude: [examples/before, examples/after]
fail-on: [wrong-verb, wrong-term, stale-param, stale-value, stale-name, dead-reference, stale-example, wrong-type]
