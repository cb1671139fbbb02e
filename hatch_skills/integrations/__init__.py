"""Skills in agent frameworks. Each module needs its extra, and uses only our public names."""
