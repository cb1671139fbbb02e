"""Full-text search over skills."""

# How many hits a model is shown.
DEFAULT_LIMIT = 5
