- id: docverb
  name: docverb
  description: Fails on doc comments that contradict their code.
  entry: docverb check --fail-on wrong-verb --fail-on wrong-term --fail-on stale-param --fail-on stale-value --fail-on stale-name --fail-on dead-reference --fail-on stale-example --fail-on wrong-type --fail-on wrong-claim
  language: python
  types_or: [java, python, c, c++, javascript, jsx, ts, tsx, go, rust, c#, markdown, mdx, rst]
  require_serial: true
