"""The agents that a test has deployed. A sandboxed workflow shares this module with the test."""

agents = []
