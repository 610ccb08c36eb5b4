"""Write the tutorial's three tables into the current folder. Every row is simulated."""

import numpy as np
import pandas as pd

random = np.random.default_rng(1)


def visits(patients, first_patient, usual_log_odds):
    """Each patient comes one to three times."""
    patient = np.arange(patients).repeat(random.integers(1, 4, patients))
    rows = len(patient)
    age = random.integers(18, 91, patients)[patient]
    smoker = (random.random(patients) < 0.3)[patient]
    illness = random.normal(size=rows)  # never recorded, but it shows in the next three
    pulse = 85 + 12 * illness + random.normal(0, 8, rows)
    oxygen = np.minimum(94 - 2 * illness + random.normal(0, 1.2, rows), 100)
    lactate = np.exp(0.5 + 0.4 * illness + random.normal(0, 0.2, rows))
    temperature = random.normal(37.2, 0.9, rows)

    log_odds = usual_log_odds + 1.5 * (lactate - 2) + 0.04 * (age - 55) + smoker
    log_odds += 1.6 * np.minimum((temperature - 37) ** 2, 3)  # both a fever and a chill are bad

    def lost(share):
        return random.random(rows) < share

    return pd.DataFrame(
        {
            "patient": [f"P{first_patient + number:04}" for number in patient],
            "age": age,
            "smoker": np.where(smoker, "yes", "no"),
            "temperature": np.where(lost(0.1), np.nan, temperature.round(1)),
            "pulse": np.where(lost(0.06), 999, pulse.round()),  # the monitor's code for no reading
            "oxygen": oxygen.round(),
            "lactate": np.where(lost(0.3), np.nan, lactate.round(1)),
            "outcome": np.where(random.logistic(size=rows) < log_odds, "admitted", "home"),
        }
    )


tables = {
    "clinic.csv": visits(400, 1, -1.7),
    "next_year.csv": visits(400, 401, -2.9),  # fewer are admitted
    "today.csv": visits(20, 801, -2.9).drop_duplicates("patient").drop(columns="outcome"),
}
for name, table in tables.items():
    table.to_csv(name, index=False, float_format="%g")
