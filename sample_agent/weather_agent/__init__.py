"""A small agent that ships its skills in its wheel."""
