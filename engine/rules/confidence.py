"""The confidence of findings that no model scores. The values rank evidence; they are not calibrated probabilities."""

# The change itself renamed or removed the documented parameter.
CERTAIN = 0.99
# The code has an exact replacement for the text in the comment.
VERY_HIGH = 0.95
# The code directly contradicts the comment.
HIGH = 0.9
# The change removed or added something, and there is no known replacement.
MEDIUM = 0.85
