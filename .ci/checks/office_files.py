"""Has LibreOffice write the demo's reports and ledger in other formats, and checks that they read the same."""

import csv
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

NAMESPACES = {
    "office": "office:1.0",
    "style": "style:1.0",
    "text": "text:1.0",
    "table": "table:1.0",
    "fo": "xsl-fo-compatible:1.0",
}
# LibreOffice leaves out of a PDF some of the punctuation that it hangs past the margin, so none hangs here.
STYLES = """<office:styles><style:style style:name="Body" style:family="paragraph">
<style:paragraph-properties fo:text-indent="24pt" fo:text-align="justify" fo:line-height="150%"
    style:punctuation-wrap="simple"/>
<style:text-properties style:font-family-asian="WenQuanYi Micro Hei"
    style:language-asian="zh" style:country-asian="CN"/>
</style:style></office:styles>
<office:automatic-styles><style:page-layout style:name="A4">
<style:page-layout-properties fo:page-width="21cm" fo:page-height="29.7cm" fo:margin="2.6cm"/><style:footer-style/>
</style:page-layout></office:automatic-styles>
<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="A4"><style:footer>
<text:p>第 <text:page-number text:select-page="current"/> 页</text:p>
</style:footer></style:master-page></office:master-styles>"""
TABLE = [
    ["直接原因", "作业人员在未验明10kV线路确无电压的情况下即装设接地线，且未戴绝缘手套，导致触电。", "已确认。"],
    ["间接原因", "监护不到位。", "工作负责人在作业过程中离开现场去取工具，没有指定临时监护人，也未停止作业。"],
]


def flat_document(paragraphs: list[str]) -> str:
    """A flat OpenDocument text with these paragraphs, numbered pages and a table at its end."""
    prefix = "urn:oasis:names:tc:opendocument:xmlns:"
    spaces = " ".join(f'xmlns:{name}="{prefix}{rest}"' for name, rest in NAMESPACES.items())
    body = "".join(f'<text:p text:style-name="Body">{escape(paragraph)}</text:p>' for paragraph in paragraphs)
    body += '<table:table><table:table-column table:number-columns-repeated="3"/>'
    for row in TABLE:
        cells = "".join(f"<table:table-cell><text:p>{cell}</text:p></table:table-cell>" for cell in row)
        body += f"<table:table-row>{cells}</table:table-row>"
    return (
        f'<?xml version="1.0" encoding="UTF-8"?><office:document {spaces} office:version="1.2" '
        f'office:mimetype="application/vnd.oasis.opendocument.text">{STYLES}'
        f"<office:body><office:text>{body}</table:table></office:text></office:body></office:document>"
    )


def convert(folder: Path, target: str, files: list[Path], *options: str) -> None:
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", *options, "--convert-to", target, "--outdir", str(folder)]
    subprocess.run([*command, *map(str, files)], check=True, capture_output=True)


def run(binary: str, folder: Path, *arguments: str | Path) -> Any:
    command = [binary, "-w", str(folder / "workspace"), "--json", *map(str, arguments)]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def sentences(binary: str, folder: Path, file: Path) -> list[str]:
    """The sentences of the records that a document would give, without their blanks."""
    records = run(binary, folder, "import", "accidents", file, "--dry-run")["first_records"]
    text = "\n".join(record["values"][0]["value"] for record in records)
    return [sentence for part in re.split(r"(?<=。)|[\n\t]", text) if (sentence := "".join(part.split()))]


def check_reports(binary: str, folder: Path) -> None:
    with Path("data/demo/accidents.csv").open(encoding="utf-8-sig") as file:
        reports = [row["事故报告"].splitlines() for row in csv.DictReader(file)]
    sources = []
    for number in range(0, len(reports), 4):
        paragraphs = [paragraph for report in reports[number : number + 4] for paragraph in report]
        sources.append(folder / f"report{number}.fodt")
        sources[-1].write_text(flat_document(paragraphs), encoding="utf-8")
        sources[-1].with_suffix(".txt").write_text("\n".join(paragraphs + list(map("\t".join, TABLE))), "utf-8")
    expected = {source: sentences(binary, folder, source.with_suffix(".txt")) for source in sources}
    for target, chosen in [("docx", sources), ("pdf", sources), ("doc", sources[:1])]:
        convert(folder, target, chosen)
        for source in chosen:
            found = sentences(binary, folder, source.with_suffix(f".{target}"))
            assert found == expected[source], f"{source.stem}.{target}: {set(found) ^ set(expected[source])}"
        print(f"{target}: all {sum(len(expected[source]) for source in chosen)} sentences are the same")


def check_tables(binary: str, folder: Path) -> None:
    ledger = Path("data/demo/jobs.csv")
    rows = run(binary, folder, "import", "jobs", ledger, "--scale", "I,II,III,IV,V", "--no-models")["added"]
    for target in ["xlsx", "xls", "ods"]:
        convert(folder, target, [ledger], "--infilter=CSV:44,34,76")
        report = run(binary, folder, "import", "jobs", folder / f"jobs.{target}", "--dry-run")
        assert report["unchanged"] == rows > 0, f"{target}: {report}"
        print(f"{target}: all {rows} rows are the same records")


def main(binary: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        run(binary, Path(scratch), "init")
        check_reports(binary, Path(scratch))
        check_tables(binary, Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1])
