use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use oxrdf::vocab::xsd;
use oxrdf::{Literal, Triple};
use regex::Regex;
use tailboard_ingest::{Field, Mapping, Row, Table};
use tailboard_ontology::ns::{mint, part, tb};
use tailboard_text::date::{DateReader, is_month_only};
use tailboard_text::{fold, message};

use super::{Reader, node};
use crate::profile::ledger::Ledger;
use crate::profile::units::some_of;
use crate::{Error, Reading, Result};
use tailboard_import::records::fields::coded_fields;
use tailboard_import::{Headers, is_placeholder};
use tailboard_ontology::Ontology;

/// The inspections of one unit and month, by the crew's unit and the factors' values where a file has those.
type Parts = BTreeMap<BTreeMap<String, String>, usize>;

pub(super) struct Totals {
    reading: Reading,
    ledger: Arc<Ledger>,
    stored: BTreeMap<(String, String), Parts>,
    dates: DateReader,
    /// In a table with a column for each month: those columns and their months.
    month_columns: Vec<(usize, String)>,
    seen: BTreeSet<Vec<String>>,
    summed: Vec<usize>,
}

impl Reader for Totals {
    /// The unit, and the month as YYYY-MM.
    type Key = (String, String);
    type Entry = Parts;
    const WHAT: &'static str = "totals";

    fn new(reading: &Reading) -> Result<Self> {
        let ledger = Ledger::of(reading)?;
        let mut stored: BTreeMap<_, Parts> = BTreeMap::new();
        for total in &ledger.totals {
            stored
                .entry((total.holder.clone(), total.month.clone()))
                .or_default()
                .insert(total.parts.clone(), total.inspections);
        }
        Ok(Self {
            reading: reading.clone(),
            ledger,
            stored,
            dates: DateReader::default(),
            month_columns: Vec::new(),
            seen: BTreeSet::new(),
            summed: Vec::new(),
        })
    }

    fn fields(ontology: &Ontology) -> Vec<Field> {
        let headers = Headers::of(ontology, "total");
        let own = [
            headers.field("bureau").one_of(),
            headers.field("unit").one_of(),
            headers.field("year"),
            headers.field("month"),
            headers.field("inspections"),
        ];
        let is_factor = |field: &Field| ontology.code_list(field.name()).is_some_and(|list| list.is_factor);
        own.into_iter().chain(coded_fields(ontology).filter(is_factor)).collect()
    }

    fn begin(&mut self, table: &Table, mapping: &Mapping) -> Result<()> {
        self.dates = table.dates("month", mapping.dates)?;
        let month = |(at, name): (usize, &String)| {
            let first = DateReader::default().read(name).ok().filter(|date| is_month_only(name) || date.day() == 1)?;
            Some((at, first.strftime("%Y-%m").to_string()))
        };
        let is_long = ["month", "inspections"].iter().all(|field| table.fields.contains_key(*field));
        self.month_columns = table.columns.iter().enumerate().filter_map(month).filter(|_| !is_long).collect();
        if is_long || !self.month_columns.is_empty() {
            return Ok(());
        }
        Err(Error::Invalid(message!(
            "{}：检查总数需要一列月份和一列检查次数（可在“指定列”中填 month=列名、inspections=列名），或者每月一列，列名带年份，如 2026年1月。现有的列：{}",
            "{}: totals need a column of months and one of inspections (--map month=COLUMN --map inspections=COLUMN), \
             or a column for each month, headed with its year as in 2026年1月. The columns are {}",
            table.place(),
            table.columns.join(", ")
        )))
    }

    fn read(&mut self, table: &Table, row: &Row, entries: &mut BTreeMap<Self::Key, Parts>) -> Result<(), String> {
        let cell = |field: &str| Some(table.get(row, field)).filter(|cell| !is_placeholder(cell));
        let has_bureau = table.fields.contains_key("bureau");
        let holder = cell(if has_bureau { "bureau" } else { "unit" })
            .ok_or_else(|| message!("没有填写单位", "it names no unit"))?;
        let coded = self.reading.ontology.code_lists.iter().filter_map(|list| {
            let written = cell(&list.field)?;
            Some((list.field.clone(), list.read_cell(written).map_or(written, |code| &code.label.zh).to_owned()))
        });
        let crew = cell("unit").filter(|_| has_bureau).map(|unit| ("unit".to_owned(), unit.to_owned()));
        let part: BTreeMap<_, _> = coded.chain(crew).collect();
        let counts: Vec<(String, usize)> = if self.month_columns.is_empty() {
            let written =
                cell("inspections").ok_or_else(|| message!("检查次数为空", "its number of inspections is empty"))?;
            vec![(
                self.month(cell("year"), cell("month").ok_or_else(|| message!("月份为空", "its month is empty"))?)?,
                count(written)?,
            )]
        } else {
            let filled = self.month_columns.iter().filter(|(at, _)| !is_placeholder(&row.cells[*at]));
            filled.map(|(at, month)| Ok::<_, String>((month.clone(), count(&row.cells[*at])?))).try_collect()?
        };
        if !self.seen.insert(row.cells.iter().chain(counts.iter().map(|(month, _)| month)).cloned().collect()) {
            return Err(message!("与前面某行完全相同", "an earlier row is the same"));
        }
        for (month, inspections) in counts {
            let parts = entries.entry((self.ledger.units.name(holder).to_owned(), month)).or_default();
            self.summed.extend(parts.contains_key(&part).then_some(row.number));
            *parts.entry(part.clone()).or_default() += inspections;
        }
        Ok(())
    }

    fn stored(&self, key: &Self::Key) -> Option<Parts> {
        self.stored.get(key).cloned()
    }

    fn change((unit, month): &Self::Key, old: &Parts, new: &Parts) -> (String, String) {
        let [old, new] = [old, new].map(|parts| parts.values().sum::<usize>());
        (format!("{unit}, {month}"), format!("inspections: {old} → {new}"))
    }

    fn triples((unit, month): &Self::Key, parts: &Parts) -> Vec<Triple> {
        let total = |(part, &inspections): (&BTreeMap<String, String>, &usize)| {
            let own = [
                (tb::INSPECTED.into(), unit.as_str().into()),
                (tb::MONTH.into(), Literal::new_typed_literal(month, xsd::G_YEAR_MONTH)),
                (tb::INSPECTIONS.into(), Literal::from(inspections as u64)),
            ];
            let part = part.iter().map(|(name, value)| (mint(part::BASE, name), value.as_str().into()));
            node(tb::INSPECTION_TOTAL, "total", own.into_iter().chain(part).collect())
        };
        parts.iter().flat_map(total).collect()
    }

    fn warnings(&self, entries: &BTreeMap<Self::Key, Parts>) -> Vec<String> {
        let units = &self.ledger.units;
        let holders: BTreeSet<&str> = entries.keys().map(|(unit, _)| unit.as_str()).collect();
        let is_known =
            |holder: &str| units.bureaus.iter().chain(&units.crews).any(|name| units.is_within(name, holder));
        let unknown =
            holders.iter().filter(|holder| !self.ledger.records.is_empty() && !is_known(holder)).collect_vec();
        let nested = holders
            .iter()
            .filter(|above| holders.iter().any(|below| below != *above && units.is_within(below, above)))
            .collect_vec();
        let mut warnings = Vec::new();
        if !unknown.is_empty() {
            warnings.push(message!("没有记录提到 {}，它们按没有违章的供电局计。如果只是别名，请导入单位表说明", "no record names {}; each counts as a bureau without violations. If it is another name for one, say so with `import units`",
                some_of(unknown)
            ));
        }
        if !nested.is_empty() {
            warnings.push(message!(
                "{} 的下级单位也有检查总数。两者会相加，所以上级的数字不应包含下级",
                "units below {} have totals too; the two are added, so the upper one must not include them",
                some_of(nested)
            ));
        }
        if !self.summed.is_empty() {
            warnings.push(message!(
                "第 {} 行已累加到前面同单位、同月份的行",
                "row {} added to an earlier row of the same unit and month",
                some_of(self.summed.iter().dedup())
            ));
        }
        warnings
    }
}

impl Totals {
    /// A month alone (3, 3月) takes its year from a column of years.
    fn month(&self, year: Option<&str>, month: &str) -> Result<String, String> {
        let number = |cell: &str| fold(cell).trim_end_matches(['年', '月', '度', '份']).parse::<u16>().ok();
        let written = match year.and_then(number).zip(number(month).filter(|month| (1..=12).contains(month))) {
            Some((year, month)) => format!("{year}-{month:02}-01"),
            None => month.to_owned(),
        };
        let date = self.dates.read(&written).map_err(|_| {
            message!(
                "“{month}”不是带年份的月份，例如 2026-03",
                "“{month}” is not a month with its year, such as 2026-03"
            )
        })?;
        Ok(date.strftime("%Y-%m").to_string())
    }
}

/// A whole number below a billion. 2.000 could be two or two thousand, so it is refused.
fn count(cell: &str) -> Result<usize, String> {
    static COUNT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([0-9]{1,9}|[0-9]{1,3}(?:[, '][0-9]{3}){1,2})(?:\.0{1,2})?次?$").expect("a fixed pattern")
    });
    let number = COUNT.captures(&fold(cell)).and_then(|found| found[1].replace([',', ' ', '\''], "").parse().ok());
    number.ok_or_else(|| {
        message!(
            "“{cell}”不是检查次数，请只写数字",
            "“{cell}” is not a number of inspections; write it in digits alone"
        )
    })
}

#[cfg(test)]
mod tests {
    use super::count;

    #[test]
    fn a_count_is_never_guessed() {
        assert_eq!(["1500", "1,500", "1\u{a0}500", "１５００次", "1500.00"].map(count), [const { Ok(1500) }; 5]);
        assert!(["2.000", "1,5", "1.5", "-1", "约100", "inf"].into_iter().all(|cell| count(cell).is_err()));
    }
}
