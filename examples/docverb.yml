# .github/docverb.yml, with every setting at its default.
disable: [] # rules to turn off
exclude: [] # paths to leave alone, as in .gitignore
fail-on: [] # rules whose findings fail the run
max-comments: 10 # inline comments in one review, up to 25
device: auto # auto, cpu or cuda
model: "" # another causal language model, by hub name or directory
token-budget: 40000 # input tokens that the model may read in one review
baseline: "" # a file of known findings, which are not reported
overrides: [] # entries of {paths, disable, fail-on}; later entries win
