"""The skills of this deployment: a harbour town where most people cycle."""

from hatch_skills import create_skill

skills = [
    # A new name: it is added to the skills in the wheel.
    create_skill(
        name="small-boats",
        description="Use when someone asks whether to go sailing, rowing or fishing.",
        instructions=(
            "Give wind and gusts in knots (1 knot is 1.852 km/h). Advise small boats to stay in "
            "from 22 knots, or whenever thunder is forecast. Point to the official marine forecast."
        ),
    ),
    # It takes the place of skills/what-to-wear.md.
    create_skill(
        name="what-to-wear",
        description="Use when someone asks what to wear or take along.",
        instructions=(
            "Assume that the user cycles. Suggest a rain jacket, never an umbrella, and gloves "
            "below 10 °C (50 °F). Mention lights when it is dark or foggy."
        ),
    ),
]
