"""A script's output, cut to fit a model's context."""

KEPT_AT_EACH_END = 10_000


def with_gap(start: str, left_out: int, unit: str, end: str) -> str:
    return f"{start}\n[... {left_out:,} {unit} left out ...]\n{end}"


def describe_output(stdout: str, stderr: str) -> str:
    streams = {"Output": stdout, "Error output": stderr}
    parts = [f"{label}:\n{_cut(text.rstrip())}" for label, text in streams.items() if text.strip()]
    return "\n\n".join(parts) or "There was no output."


def _cut(text: str) -> str:
    """`LocalRunner` has cut its output already, but another runner may not have."""
    left_out = len(text) - 2 * KEPT_AT_EACH_END
    if left_out <= 100:
        return text
    return with_gap(text[:KEPT_AT_EACH_END], left_out, "characters", text[-KEPT_AT_EACH_END:])
