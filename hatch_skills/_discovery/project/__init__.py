"""A project's options, and which skills folder belongs to which package."""
