"""Opens what a command works on: a project, a folder, an archive or an installed package."""
