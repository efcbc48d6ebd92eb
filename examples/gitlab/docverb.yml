# With `workflow: rules`, jobs that have no `rules` or `only` also run in merge request pipelines.
# WARNING: a merge request's own pipeline decides whether it can merge. If a job that must pass is limited to branches,
# add `- if: $CI_PIPELINE_SOURCE == "merge_request_event"` to its rules, or `merge_requests` to its `only`.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - when: always # every other pipeline runs as before

docverb:
  image: python:3.12
  # This stage always exists, and GitLab creates no pipeline in which it is the only one.
  stage: .post
  needs: []
  inherit: { default: [tags] }
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables: { DOCVERB_CACHE: $CI_PROJECT_DIR/.cache/docverb, PIP_CACHE_DIR: $CI_PROJECT_DIR/.cache/pip }
  cache:
    - { key: docverb, paths: [.cache/docverb/models, .cache/pip] }
    # The index and the model's replies.
    - { key: docverb-$CI_MERGE_REQUEST_IID, paths: [.cache/docverb/repositories], when: always }
  script:
    - pip install --quiet "docverb[gitlab] @ git+https://github.com/OWNER/docverb"
    - docverb gitlab
  artifacts: { when: always, reports: { codequality: gl-code-quality-report.json } }

# GitLab shows a merge request's findings only as a difference from a report on its target branch.
docverb-target-report:
  image: python:3.12
  stage: .post
  needs: []
  inherit: { default: [tags] }
  rules:
    - if: $CI_COMMIT_BRANCH
  variables: { GIT_STRATEGY: none }
  script:
    - echo '[]' > gl-code-quality-report.json
  artifacts: { reports: { codequality: gl-code-quality-report.json } }
