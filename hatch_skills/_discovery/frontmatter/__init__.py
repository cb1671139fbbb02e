"""Splits, parses and repairs the frontmatter of a Markdown skill."""
