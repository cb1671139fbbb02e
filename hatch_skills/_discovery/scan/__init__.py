"""Walks folders, and leaves out junk, secrets and ignored files."""
