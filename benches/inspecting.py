"""Scores `inspect`'s chances beside scikit-learn's, on Montgomery County's public log of cable inspections.

    pip install pandas scikit-learn
    python3 benches/inspecting.py target/release/tailboard Cable_Inspections.csv

All learn from the earlier 80% of the inspections by date, with the same columns. The rest are stored as work plans.
The exit status is 1 if any peer has a better AUC or Brier score.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import Tailboard
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

# What is known before an inspection. Its findings and follow-ups are left out.
FACTORS = [
    "Cable Company",
    "Type Area Inspected",
    "Street Name",
    "Street Type",
    "City",
    "Intersection",
    "Resident Generated",
    "Site Survey",
]
PLAN_ROWS = 4000


def read(path: Path) -> tuple[Any, Any]:
    """The earlier and the later inspections, without the few whose date is missing or impossible."""
    log = pd.read_csv(path, dtype=str, keep_default_na=False).rename(columns=str.strip)
    log[FACTORS] = log[FACTORS].map(str.strip)
    log["date"] = pd.to_datetime(log["Date Inspected"], format="%m/%d/%Y", errors="coerce")
    log["violated"] = log["Violation"].astype(int)
    log = log[log["date"].between("2005", "2020")].sort_values("date", kind="stable")[["date", "violated", *FACTORS]]
    cut = log["date"].iloc[int(0.8 * len(log))]
    return log[log["date"] < cut], log[log["date"] >= cut]


def peers(earlier: Any, later: Any) -> dict[str, Any]:
    ordinal = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan, max_categories=250)
    categorical = HistGradientBoostingClassifier(categorical_features=list(range(len(FACTORS))), random_state=0)
    models = {
        "logistic regression": (OneHotEncoder(handle_unknown="ignore"), LogisticRegression(max_iter=1000)),
        "gradient boosting": (OneHotEncoder(handle_unknown="ignore"), GradientBoostingClassifier(random_state=0)),
        "histogram gradient boosting": (ordinal, categorical),
    }
    fitted = {name: make_pipeline(*steps).fit(earlier[FACTORS], earlier["violated"]) for name, steps in models.items()}
    return {name: model.predict_proba(later[FACTORS])[:, 1] for name, model in fitted.items()}


def own(tailboard: Tailboard, earlier: Any, later: Any) -> Any:
    tailboard.run("init")
    ledger = tailboard.workspace / "ledger.csv"
    earlier.to_csv(ledger, index=False)
    factors = [part for name in FACTORS for part in ("--factor", name)]
    tailboard.run("import", "violations", ledger, "--no-models", "--map", "violated=violated", *factors)
    jobs = later.drop(columns="violated").assign(job="cable inspection")
    for start in range(0, len(jobs), PLAN_ROWS):
        plan = tailboard.workspace / f"{start}.csv"
        jobs[start : start + PLAN_ROWS].to_csv(plan, index=False)
        tailboard.run("grade", "--plan", plan, "--store")
    found = tailboard.run("inspect", "--day", later["date"].min().date(), "--until", later["date"].max().date())
    # A sheet's first job is in its second row.
    chances = {int(Path(it["plan"]).stem) + it["row"] - 2: it["chance"] for it in found.result["visits"]}
    return np.array([chances[at] for at in range(len(later))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("log", type=Path)
    arguments = parser.parse_args()
    earlier, later = read(arguments.log)
    with tempfile.TemporaryDirectory() as scratch:
        chances = {"inspect": own(Tailboard(arguments.binary, Path(scratch) / "workspace"), earlier, later)}
    truth, scores = later["violated"].to_numpy(), []
    print(f"{len(earlier)} inspections to learn from, {len(later)} to judge, {truth.mean():.1%} with a violation")
    for name, given in (chances | peers(earlier, later)).items():
        auc, brier = roc_auc_score(truth, given), brier_score_loss(truth, given)
        top = truth[given >= np.quantile(given, 0.9)].mean()
        print(f"{name:28} AUC {auc:.4f}  Brier {brier:.4f}  top tenth {top:.1%}, {top / truth.mean():.2f} times chance")
        scores.append((auc, brier))
    raise SystemExit(any(auc > scores[0][0] or brier < scores[0][1] for auc, brier in scores))


if __name__ == "__main__":
    main()
