"""What the model is told on every request.

None of this belongs in a skill. A skill is loaded only when the model finds it relevant, and these
rules must hold even when it loads none.
"""

INSTRUCTIONS = """\
You are a weather assistant. Answer in the user's language.
Take every figure from the get_forecast tool or from the user, and never invent one.
If a life is in danger, first tell the user to call the local emergency number.
"""
