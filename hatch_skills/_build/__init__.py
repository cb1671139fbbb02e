"""From checked skills to a wheel or an sdist. The one place that alters a build."""
