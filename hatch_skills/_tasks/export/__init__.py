"""Writes skills for other programs to read, and keeps those copies current."""
