"""From source folders to checked skills and a plan of the archive. It runs no author's code."""
