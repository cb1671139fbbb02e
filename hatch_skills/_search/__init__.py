"""Full-text search over skills."""
