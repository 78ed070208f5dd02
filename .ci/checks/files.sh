#!/usr/bin/env bash
# Files that LibreOffice wrote, and public data sets as their publishers saved them.
set -euo pipefail
source .ci/tools.sh

need_debian libreoffice-writer-nogui libreoffice-calc-nogui fonts-wqy-microhei
python3 .ci/checks/office_files.py target/debug/tailboard

data=../shared/data
have_data $data "imports of the public data sets" || exit 0
workspace=$(mktemp -d)
trap 'rm -rf "$workspace"' EXIT
target/debug/tailboard init "$workspace" >/dev/null

# reads ROWS KIND FILE [OPTION...]: a dry run accepts exactly that many rows.
reads() {
    local summary
    summary=$(target/debug/tailboard -w "$workspace" import "${@:2}" --dry-run 2>/dev/null | tail -n 1)
    echo "$3: $summary"
    [[ $summary == *": $1 added, 0 unchanged, 0 updated, 0 rejected." ]]
}

reads 12000 violations $data/shenzhen-hazards/train.csv --map text=content
reads 1957 violations $data/shenzhen-hazards/clauses40.csv
reads 31890 violations $data/moco-cable-inspections/Cable_Inspections.csv --map violated=Violation
reads 425 jobs $data/ihm-stefanini/accidents.csv --map "level=Potential Accident Level" --scale VI,V,IV,III,II,I
reads 1000 accidents $data/osha-goh/tagged1000.xlsx --map text=Summary2
reads 1597 accidents $data/asrs/asrs_2005h1.csv --map "text=Report 1/Narrative"
reads 1646 accidents $data/asrs/asrs_passenger_misconduct.csv --map "text=#121"
reads 2383 accidents $data/safenet/*.csv
