"""How a script starts: the runner's protocol, and `LocalRunner` with its child process."""
