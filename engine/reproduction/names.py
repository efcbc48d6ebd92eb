"""Values of the `train` and `evaluate` options. Imported at every start, so this module has no imports."""

SHIPPED = "shipped"
COMPOSITE = "composite"
NNGEN = "nngen"
# Predicts the first word of the function's name.
NAME_BASELINE = "name"
# The shipped action-word classifier without the vote of similar functions in the repository.
SHIPPED_WITHOUT_NEIGHBOURS = "shipped-alone"

CLASSIFIERS = ("random-forest", "lightgbm", "decision-tree", "naive-bayes", "bilstm", "ensemble")
ACTION_WORD_MODELS = ("attendgru", "ast-attendgru", "ast-attendgru-fc", "graph2seq", "code2seq")
# Action-word predictors that are evaluated without a training run.
ACTION_WORD_BASELINES = (NAME_BASELINE, SHIPPED_WITHOUT_NEIGHBOURS, SHIPPED)
CHEN_SUMMARIZERS = ("codenn", "deepcom", "code2seq", NNGEN, "transformer", "bilstm")
# Haque et al. also train the last three as summarizers, to measure the effect of the first word on the others.
SUMMARIZERS = (*CHEN_SUMMARIZERS, "attendgru", "ast-attendgru", "graph2seq")

LANGUAGES = {"java": ("java",), "c": ("c", "cpp")}
CONDITIONS = ("standard", "challenge")
# The training budget of one network in CPU minutes, by task.
DEFAULT_MINUTES = {"category": 1.0, "action-word": 10.0, "summary": 45.0}
