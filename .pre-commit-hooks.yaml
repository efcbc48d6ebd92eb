- id: docverb
  name: docverb
  description: Fails on doc comments that contradict their code.
  entry: docverb check --fail-on wrong-verb --fail-on wrong-term --fail-on stale-param --fail-on stale-value --fail-on stale-name --fail-on dead-reference --fail-on stale-example --fail-on wrong-type
  language: python
  # Not `types_or`: pre-commit has no type for some of these suffixes.
  files: '(?i)\.(java|py|[ch]|cc|cpp|cxx|hh|hpp|hxx|[ch]\+\+|ipp|[cm]?[jt]s|[jt]sx|go|rs|cs|md|markdown|mdx|rst)$'
  require_serial: true
