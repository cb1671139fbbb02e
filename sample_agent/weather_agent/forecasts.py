"""The agent's tools. An action belongs in a tool, never in a skill."""

# Invented, so that the sample needs no key and no network.
_FORECASTS = {
    "amsterdam": "Showers, 8 to 13 °C, wind 35 km/h with gusts of 55 km/h.",
    "denver": "Thunderstorms from 15:00 with hail up to 4 cm, 14 to 29 °C, gusts of 95 km/h.",
    "singapore": "Humid and mostly sunny, 26 to 33 °C, wind 10 km/h.",
}


def get_forecast(city: str) -> str:
    """Get tomorrow's forecast.

    Args:
        city: The city's name in English.
    """
    if forecast := _FORECASTS.get(city.strip().lower()):
        return f"Sample data, not a real forecast: {forecast}"
    return f"There is no forecast for {city}. Known: {', '.join(map(str.title, _FORECASTS))}."


def get_warnings(city: str) -> str:
    """Get the weather service's current warnings.

    Args:
        city: The city's name in English.
    """
    is_stormy = "Thunderstorms" in _FORECASTS.get(city.strip().lower(), "")
    return (
        f"Sample data: {'severe thunderstorm warning' if is_stormy else 'no warning'} for {city}."
    )
