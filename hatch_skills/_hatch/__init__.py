"""The code that imports hatchling: reading a project, the hook, the patches and the audit."""
