"""Fails unless the cold-start model beats the cues and finds a cause at the end of a long report: cold_start.py BINARY."""

import sys
import tempfile
from pathlib import Path

from common import DATA, Tailboard

with tempfile.TemporaryDirectory() as scratch:
    tailboard = Tailboard(sys.argv[1], Path(scratch, "workspace"))
    tailboard.run("init")
    scores = tailboard.run("evaluate", "--causes", DATA / "evaluation/accident-reports.jsonl").result
    model, cues = (scores[reader]["leaves"]["f1"] for reader in ("model", "cues"))
    print(f"leaf F1 {model} with the cold-start model, {cues} with the cues alone")
    assert model >= 60 and model > cues

    steps = [
        "班组到达现场，办理了许可手续。",
        "两人开始更换绝缘子，其余人员在地面配合。",
        "工作进展顺利，中午收工吃饭。",
    ]
    story = "".join(f"第{day}天，{steps[day % 3]}" for day in range(1000))[:20_000].rpartition("。")[0] + "。"
    # No cue matches these words, so only the model can find their cause.
    last = "他在塔上移动时把安全带解开了。"
    report = Path(scratch, "report.txt")
    report.write_text(story + last, encoding="utf-8")
    analysis = tailboard.run("analyze", report).result
    assert analysis["labels"] == [["A", "A2", "A2-T06"]], analysis["labels"]
    assert [evidence["text"] for evidence in analysis["evidence"]] == [last]
