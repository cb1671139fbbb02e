"""Adds wind chill or heat index to a CSV of readings, as the US National Weather Service does."""

import argparse
import csv
import math
import sys

COLUMNS = ("temperature_c", "wind_kmh", "humidity_percent")


def wind_chill(celsius: float, kmh: float) -> float:
    wind = math.pow(kmh, 0.16)
    return 13.12 + 0.6215 * celsius - 11.37 * wind + 0.3965 * celsius * wind


def heat_index(celsius: float, humidity: float) -> float:
    """Rothfusz's regression, which works in Fahrenheit."""
    t, h = celsius * 9 / 5 + 32, humidity
    fahrenheit = (
        (-42.379 + 2.04901523 * t - 0.00683783 * t * t)
        + (10.14333127 - 0.22475541 * t + 0.00122874 * t * t) * h
        + (-0.05481717 + 0.00085282 * t - 0.00000199 * t * t) * h * h
    )
    return (fahrenheit - 32) * 5 / 9


def feels_like(celsius: float, kmh: float, humidity: float) -> tuple[float, str]:
    """Each formula holds only within its range."""
    if celsius <= 10 and kmh >= 4.8:
        return wind_chill(celsius, kmh), "wind chill"
    if celsius >= 27 and humidity >= 40:
        return heat_index(celsius, humidity), "heat index"
    return celsius, "air temperature"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readings", help=f"a CSV file with the columns {', '.join(COLUMNS)}")
    path = parser.parse_args().readings
    try:
        with open(path, encoding="utf-8-sig", newline="") as stream:
            rows = list(reader := csv.DictReader(stream))
            names = [*(reader.fieldnames or ()), "feels_like_c", "measure"]
    except (OSError, UnicodeError) as error:
        sys.exit(f"{path} cannot be read: {error}")
    writer = csv.DictWriter(sys.stdout, names, lineterminator="\n")
    writer.writeheader()
    for line, row in enumerate(rows, 2):
        try:
            celsius, measure = feels_like(*(float(row[column]) for column in COLUMNS))
            writer.writerow(row | {"feels_like_c": round(celsius), "measure": measure})
        except (KeyError, TypeError, ValueError):
            sys.exit(f"{path}:{line}: expected a number in each of {', '.join(COLUMNS)}")


if __name__ == "__main__":
    main()
