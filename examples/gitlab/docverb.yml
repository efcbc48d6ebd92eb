docverb:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH # the report to compare with
  variables: { DOCVERB_CACHE: $CI_PROJECT_DIR/.cache/docverb, PIP_CACHE_DIR: $CI_PROJECT_DIR/.cache/pip }
  cache: { key: docverb, paths: [.cache/docverb, .cache/pip] }
  script:
    - pip install --quiet "docverb[gitlab] @ git+https://github.com/OWNER/docverb"
    - docverb gitlab
  artifacts: { when: always, reports: { codequality: gl-code-quality-report.json } }
