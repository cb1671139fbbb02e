"""A module skill: use one when the text is built from values in the code."""

from hatch_skills import create_skill

CHANCE_WORDS = {20: "a slight chance", 50: "a chance", 70: "likely", 100: "expected"}

skill = create_skill(
    name="forecast-style",
    description="Use when writing a summary or an outlook for the day or the week.",
    instructions=(
        "Lead with what changes the user's plans, then go through the day in order. "
        "Keep to three sentences. Word any probability as references/wording.md does."
    ),
    references={
        "wording.md": "".join(
            f"- Up to {percent}%: {words}\n" for percent, words in CHANCE_WORDS.items()
        )
    },
)
