"""Recomputes a profile from its source file with scikit-learn and statsmodels: profiles.py BINARY DATA."""

import csv
import sys
import tempfile
from collections import Counter
from datetime import date
from pathlib import Path
from typing import Any

import openpyxl
from common import Tailboard
from sklearn.metrics import mutual_info_score
from sklearn.metrics.cluster import contingency_matrix, expected_mutual_information
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

TOLERANCE = 1e-9
BUREAU, AREA, SURVEY = "Cable Company", "Type Area Inspected", "Resident Generated"
Row = dict[str, str]
differences: list[float] = []


def close(found: float, wanted: float) -> None:
    differences.append(abs(found - wanted))
    assert differences[-1] < TOLERANCE, (found, wanted)


def counts(rows: list[Row]) -> tuple[int, int]:
    return sum(row["Violation"] == "1" for row in rows), len(rows)


def check_rate(rate: Any, rows: list[Row]) -> None:
    count, inspections = counts(rows)
    assert (rate["count"], rate["inspections"]) == (count, inspections)
    low, high = proportion_confint(count, inspections, method="wilson")
    for name, wanted in [("value", count / inspections), ("low", low), ("high", high)]:
        close(rate[name], wanted)


def check_difference(difference: Any, first: list[Row], second: list[Row]) -> None:
    low, high = confint_proportions_2indep(*counts(first), *counts(second), method="newcomb")
    close(difference["low"], low)
    close(difference["high"], high)


def having(rows: list[Row], column: str, value: str | None) -> list[Row]:
    return [row for row in rows if row[column] == (value or "")]


def check_profile(profile: Any, rows: list[Row]) -> None:
    assert (profile["violations"], profile["records"]) == counts(rows)
    check_rate(profile["rate"], rows)
    for column, distribution in [(BUREAU, profile["bureaus"]), *((it["name"], it) for it in profile["factors"])]:
        assert len(distribution["shares"]) == len({row[column] for row in rows})
        for share in distribution["shares"]:
            check_rate(share["rate"], having(rows, column, share["value"]))
    for month in profile["trend"]["months"]:
        if dated := having(rows, "month", month["month"]):
            check_rate(month["rate"], dated)
    assert profile["contributions"]["target"] == "violated"
    information = {}
    for factor in profile["contributions"]["factors"]:
        values, targets = zip(
            *((row[factor["name"]], row["Violation"]) for row in rows if row[factor["name"]]), strict=True
        )
        information[factor["name"]] = mutual_info_score(values, targets)
        close(factor["information"], information[factor["name"]])
        close(factor["by_chance"], expected_mutual_information(contingency_matrix(values, targets), len(values)))
    for factor in profile["contributions"]["factors"]:
        close(factor["normalised"], information[factor["name"]] / sum(information.values()))


def month_of(cell: str) -> str:
    month, _, year = cell.split("/") if cell else ("", "", "0")
    return f"{year}-{month}" if 1900 < int(year) <= date.today().year else ""


def cable_inspections(tailboard: Tailboard, file: Path) -> None:
    with file.open(encoding="utf-8-sig", newline="") as source:
        rows = [{name.strip(): cell.strip() for name, cell in row.items()} for row in csv.DictReader(source)]
    rows = [row | {"month": month_of(row["Date Inspected"])} for row in rows]
    mapping = ["--map", "violated=Violation", "--map", "date=Date Inspected", "--map", f"bureau={BUREAU}"]
    report = tailboard.run(
        "import", "violations", file, *mapping, "--factor", AREA, "--factor", SURVEY, "--no-models"
    ).result
    assert report["added"] == 31_890 and not report["rejected"]
    undated = sorted(
        int(warning.split(": in ")[1].split()[0]) for warning in report["warnings"] if "undated" in warning
    )
    assert undated == [4, 7], report["warnings"]

    workbook = tailboard.workspace / "profile.xlsx"
    profile = tailboard.run("profile", "--language", "en", "--xlsx", workbook).result
    assert (profile["violations"], profile["undated"]) == (24_381, 11)
    check_profile(profile, rows)
    sums: Counter[str] = Counter()
    for field, _, violations, *_ in openpyxl.load_workbook(workbook)["Distributions"].iter_rows(2, values_only=True):
        sums[str(field)] += int(str(violations))
    assert {"bureau", AREA} <= sums.keys() and set(sums.values()) == {24_381}, sums

    verizon = having(rows, BUREAU, "Verizon")
    in_period = [row for row in verizon if "2012" < row["month"] < "2016"]
    check_profile(tailboard.run("profile", "--bureau", "verizon", "--from", 2012, "--to", 2015).result, in_period)
    comparison = tailboard.run("profile", "compare", "bureau", "Comcast", "Verizon", "--within", AREA).result
    sides = having(rows, BUREAU, "Comcast"), verizon
    check_difference(comparison["difference"], *sides)
    for stratum in (stratum for stratum in comparison["strata"] if stratum["difference"]):
        check_difference(stratum["difference"], *(having(side, AREA, stratum["first"]["value"]) for side in sides))
    print(f"{len(differences)} figures, the largest difference {max(differences):.1e}")


def hazards(tailboard: Tailboard, file: Path) -> None:
    tailboard.run("import", "violations", file, "--map", "text=content", "--no-models")
    found = tailboard.run("profile", "behaviours", "--limit", 30).result
    assert found["scope"]["rate"] is None, "a few rows that say 无 do not make it a log of inspections"
    labels = [behaviour["label"] for behaviour in found["behaviours"]]
    print(", ".join(f"{behaviour['label']} {behaviour['count']}" for behaviour in found["behaviours"]))
    assert {"灭火器过期或失效", "堵塞消防通道或安全出口"} <= set(labels)
    assert any(label.startswith("应急") and label.endswith("不亮") for label in labels), labels
    for behaviour in found["behaviours"]:
        is_denied = all(set(quote["text"]) & set("未没不无") for quote in behaviour["examples"])
        assert behaviour["typical"] or not is_denied or set(behaviour["label"]) & set("未没不无"), behaviour


def main(binary: str, data: Path) -> None:
    for check, file in [
        (cable_inspections, "moco-cable-inspections/Cable_Inspections.csv"),
        (hazards, "shenzhen-hazards/train.csv"),
    ]:
        with tempfile.TemporaryDirectory() as scratch:
            tailboard = Tailboard(binary, Path(scratch) / "workspace")
            tailboard.run("init")
            check(tailboard, data / file)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
