"""The checks on a skill, its links, its code and a project."""
