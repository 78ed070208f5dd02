use std::collections::BTreeMap;
use std::sync::LazyLock;

use oxrdf::{Literal, Triple};
use regex::Regex;
use tailboard_ingest::{Field, Row, Table};
use tailboard_ontology::ns::tb;
use tailboard_text::date::DateReader;
use tailboard_text::{fold, message};

use super::Reader;
use crate::profile::violators::{QUALIFIED, Staff, UNQUALIFIED, staff_node, workers};
use crate::records::Identities;
use crate::{Reading, Result};
use tailboard_import::{Headers, is_placeholder};
use tailboard_ontology::Ontology;

const YOUNGEST: i16 = 14;
const OLDEST: i16 = 100;

/// Keyed by pseudonym: neither the identifier nor any other column is stored.
pub(super) struct Roster {
    reading: Reading,
    identities: Identities,
}

impl Reader for Roster {
    type Key = String;
    type Entry = Staff;
    const WHAT: &'static str = "roster";
    const IS_PERSONAL: bool = true;

    fn new(reading: &Reading) -> Result<Self> {
        Ok(Self { reading: reading.unrestricted(), identities: Identities::new(reading)? })
    }

    fn fields(ontology: &Ontology) -> Vec<Field> {
        let headers = Headers::of(ontology, "roster");
        vec![
            headers.field("id").required(),
            headers.field("birth_year").one_of(),
            headers.field("qualification").one_of(),
        ]
    }

    fn read(&mut self, table: &Table, row: &Row, entries: &mut BTreeMap<String, Staff>) -> Result<(), String> {
        let cell = |field| Some(table.get(row, field)).filter(|cell| !is_placeholder(cell));
        let pseudonym =
            self.identities.pseudonym(cell("id").ok_or_else(|| message!("工号为空", "its identifier is empty"))?);
        let birth_year = cell("birth_year").map(|cell| {
            birth_year(cell, self.reading.workspace.today().year()).ok_or_else(|| {
                message!("出生年份不在工作年龄范围内", "its birth year is not that of a person of working age")
            })
        });
        let staff =
            Staff { birth_year: birth_year.transpose()?, qualification: cell("qualification").map(qualification) };
        match entries.entry(pseudonym).or_insert_with(|| staff.clone()) {
            earlier if *earlier == staff => Ok(()),
            // A person may take a row for each role.
            earlier if earlier.birth_year == staff.birth_year => {
                if staff.qualification.as_deref() == Some(QUALIFIED) || earlier.qualification.is_none() {
                    earlier.qualification = staff.qualification;
                }
                Ok(())
            }
            _ => Err(message!(
                "前面某行的工号相同，出生年份却不同",
                "an earlier row has the same identifier and another birth year"
            )),
        }
    }

    fn stored(&self, pseudonym: &String) -> Option<Staff> {
        Staff::of(&self.reading, pseudonym)
    }

    fn change(_: &String, _: &Staff, _: &Staff) -> (String, String) {
        (message!("一名员工", "one member of staff"), message!("个人信息", "personal details"))
    }

    fn triples(pseudonym: &String, staff: &Staff) -> Vec<Triple> {
        let birth_year = staff.birth_year.map(|year| (tb::BIRTH_YEAR, Literal::from(year)));
        let qualification = staff.qualification.as_deref().map(|held| (tb::QUALIFICATION, held.into()));
        let values = [Some((tb::WORKER, pseudonym.as_str().into())), birth_year, qualification];
        values
            .into_iter()
            .flatten()
            .map(|(property, value)| Triple::new(staff_node(pseudonym), property, value))
            .collect()
    }

    fn warnings(&self, entries: &BTreeMap<String, Staff>) -> Vec<String> {
        let mut workers = workers(&self.reading).peekable();
        let none_match = workers.peek().is_some() && !workers.any(|(_, worker)| entries.contains_key(worker));
        let warning = message!(
            "没有违章记录用到这些工号。台账和名册的写法须一致，包括开头的 0",
            "no violation names any of these identifiers; the ledger and the roster must write them alike, leading zeros included"
        );
        none_match.then_some(warning).into_iter().collect()
    }
}

/// The year of 1984, 1984年5月, 19840506 or 06/05/1984, whose order of day and month does not matter here.
fn birth_year(cell: &str, this_year: i16) -> Option<i16> {
    static YEAR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:^|\D)((?:19|20)\d\d)(?:\d\d){0,2}(?:\D|$)").expect("a fixed pattern"));
    let written = YEAR.captures(&fold(cell)).and_then(|found| found[1].parse().ok());
    let year: i16 = written.or_else(|| Some(DateReader::default().read(cell).ok()?.year()))?;
    (YOUNGEST..=OLDEST).contains(&(this_year - year)).then_some(year)
}

/// Whether a person may sign, permit or lead a work ticket. Any other qualification stays as written.
fn qualification(cell: &str) -> String {
    let folded = fold(cell);
    let is_any = |words: &str| words.split(' ').any(|word| word == folded);
    let names_a_role = ["签发人", "许可人", "负责人", "三种人"].iter().any(|role| folded.contains(role));
    match () {
        () if is_any("无 否 n no false 0 none 工作班成员 ×")
            || names_a_role && folded.starts_with(['非', '无', '不']) =>
        {
            UNQUALIFIED.into()
        }
        () if is_any("是 有 y yes true 1 √") || names_a_role => QUALIFIED.into(),
        () => cell.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_birth_years_as_rosters_write_them() {
        for cell in ["1984", "１９８４", "1984年5月", "1984.05", "19840506", "198405", "06/05/1984", "1984.0"] {
            assert_eq!(birth_year(cell, 2026), Some(1984), "{cell}");
        }
        for cell in ["84", "42", "2999", "不详"] {
            assert_eq!(birth_year(cell, 2026), None, "{cell}");
        }
    }

    #[test]
    fn a_denied_role_is_no_role() {
        assert_eq!(
            ["工作负责人", "非三种人", "Y", "无", "高级工"].map(qualification),
            [QUALIFIED, UNQUALIFIED, QUALIFIED, UNQUALIFIED, "高级工"]
        );
    }
}
