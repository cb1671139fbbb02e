"""Turns source folders into checked skills and a plan of the archive. It runs no author's code."""
