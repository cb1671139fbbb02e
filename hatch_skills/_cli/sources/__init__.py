"""A command's SOURCE: a project, a folder, an archive or an installed package."""
