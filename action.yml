name: docverb
description: Flags doc comments that contradict their code, and drafts the missing ones, on the runner itself.
branding:
  icon: message-square
  color: green

inputs:
  token:
    description: Reads the pull request and posts the review.
    default: ${{ github.token }}
  fail-on:
    description: Rules whose findings fail the step, separated by commas. By default nothing does.
    default: ""
  device:
    description: Where the language model runs (auto, cpu or cuda). Only cuda installs torch.
    default: ""
  model:
    description: A causal language model, by hub name or directory, that drafts in place of docverb's own, and judges on a GPU. Installs torch. With model-url, the name of the server's model instead.
    default: ""
  model-url:
    description: An OpenAI-compatible server whose model judges the documentation. Changed code and related passages are sent to it.
    default: ""
  model-key:
    description: The API key of the server at model-url.
    default: ""

outputs:
  findings:
    description: The number of findings.
    value: ${{ steps.review.outputs.findings }}
  report:
    description: The path of a JSON file with every finding.
    value: ${{ steps.review.outputs.report }}
  sarif:
    description: The path of a SARIF file with every finding.
    value: ${{ steps.review.outputs.sarif }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0
      with:
        python-version: "3.11"
        update-environment: false

    - id: keys
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        NEEDS_TORCH: ${{ (inputs.device || env.DOCVERB_DEVICE) == 'cuda' || ((inputs.model || env.DOCVERB_MODEL) && !(inputs.model-url || env.DOCVERB_MODEL_URL)) }}
      # This Python finds libpython unaided only in a hosted runner's tool cache, and `update-environment: false`
      # leaves LD_LIBRARY_PATH unset. It is passed as an output so that the job's later steps are unaffected.
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        echo "library-path=$LD_LIBRARY_PATH" >> "$GITHUB_OUTPUT"
        "$PYTHON" -I "$GITHUB_ACTION_PATH/bot/action_setup.py" keys

    # Cache entries are immutable. The run ID in the key lets a rebuilt entry supersede a corrupt one.
    - id: packages
      uses: actions/cache/restore@caa296126883cff596d87d8935842f9db880ef25 # v5.1.0
      with:
        path: ${{ runner.tool_cache }}/docverb/venv
        key: ${{ steps.keys.outputs.packages }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.keys.outputs.packages }}-

    - id: model
      uses: actions/cache/restore@caa296126883cff596d87d8935842f9db880ef25 # v5.1.0
      with:
        path: ${{ runner.tool_cache }}/docverb/models
        key: ${{ steps.keys.outputs.model }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.keys.outputs.model }}-

    - uses: actions/cache/restore@caa296126883cff596d87d8935842f9db880ef25 # v5.1.0
      with:
        path: ${{ runner.temp }}/docverb/repositories
        key: docverb-index-${{ github.sha }}
        restore-keys: docverb-index-

    # The model's replies to this pull request's earlier pushes.
    - id: replies
      if: ${{ github.event.pull_request.number }}
      uses: actions/cache/restore@caa296126883cff596d87d8935842f9db880ef25 # v5.1.0
      with:
        path: ${{ runner.temp }}/docverb/repositories/*/replies.sqlite
        key: docverb-replies-${{ github.event.pull_request.number }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: docverb-replies-${{ github.event.pull_request.number }}-

    - id: install
      shell: bash
      env:
        LD_LIBRARY_PATH: ${{ steps.keys.outputs.library-path }}
        PYTHON: ${{ steps.python.outputs.python-path }}
        NEEDS_TORCH: ${{ (inputs.device || env.DOCVERB_DEVICE) == 'cuda' || ((inputs.model || env.DOCVERB_MODEL) && !(inputs.model-url || env.DOCVERB_MODEL_URL)) }}
      run: '"$PYTHON" -I "$GITHUB_ACTION_PATH/bot/action_setup.py" install'

    - id: review
      shell: bash
      env:
        LD_LIBRARY_PATH: ${{ steps.keys.outputs.library-path }}
        PYTHON: ${{ steps.install.outputs.python }}
        GITHUB_TOKEN: ${{ inputs.token }}
        DOCVERB_CACHE: ${{ runner.temp }}/docverb
        DOCVERB_FAIL_ON: ${{ inputs.fail-on || env.DOCVERB_FAIL_ON }}
        DOCVERB_DEVICE: ${{ inputs.device || env.DOCVERB_DEVICE }}
        DOCVERB_MODEL: ${{ inputs.model || env.DOCVERB_MODEL }}
        DOCVERB_MODEL_URL: ${{ inputs.model-url || env.DOCVERB_MODEL_URL }}
        DOCVERB_MODEL_KEY: ${{ inputs.model-key || env.DOCVERB_MODEL_KEY }}
      run: '"$PYTHON" -I -m bot action'

    - id: caches
      if: ${{ !cancelled() && steps.install.outcome == 'success' }}
      shell: bash
      env:
        LD_LIBRARY_PATH: ${{ steps.keys.outputs.library-path }}
        PYTHON: ${{ steps.python.outputs.python-path }}
        BUILT: ${{ steps.install.outputs.built }}
      run: '"$PYTHON" -I "$GITHUB_ACTION_PATH/bot/action_setup.py" prepare-caches'

    - if: ${{ !cancelled() && steps.keys.outputs.can-save == 'true' && steps.install.outputs.built == 'true' }}
      uses: actions/cache/save@caa296126883cff596d87d8935842f9db880ef25 # v5.1.0
      with:
        path: ${{ runner.tool_cache }}/docverb/venv
        key: ${{ steps.keys.outputs.packages }}-${{ github.run_id }}-${{ github.run_attempt }}

    # The model is saved only if this run converted it.
    - if: ${{ !cancelled() && steps.keys.outputs.can-save == 'true' && steps.caches.outputs.model-timestamp != '' && steps.caches.outputs.model-timestamp != steps.install.outputs.model-timestamp }}
      uses: actions/cache/save@caa296126883cff596d87d8935842f9db880ef25 # v5.1.0
      with:
        path: ${{ runner.tool_cache }}/docverb/models
        key: ${{ steps.keys.outputs.model }}-${{ github.run_id }}-${{ github.run_attempt }}

    - if: ${{ !cancelled() && github.event_name == 'pull_request' && steps.caches.outputs.has-replies == 'true' }}
      uses: actions/cache/save@caa296126883cff596d87d8935842f9db880ef25 # v5.1.0
      with:
        path: ${{ runner.temp }}/docverb/repositories/*/replies.sqlite
        key: ${{ steps.replies.outputs.cache-primary-key }}

    # Only a cache from the default branch serves every pull request.
    - if: ${{ github.event_name == 'push' && github.ref_name == github.event.repository.default_branch }}
      uses: actions/cache/save@caa296126883cff596d87d8935842f9db880ef25 # v5.1.0
      with:
        path: ${{ runner.temp }}/docverb/repositories
        key: docverb-index-${{ github.sha }}
