//! The voltage cell of a grading table or a plan: 35及以下, 110(66), 高于110kV, 除500kV外.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};
use tailboard_ontology::Phrasebook;
use tailboard_text::{Folded, Voltage, VoltageRange, fold, voltages};

use crate::{Reading, Result};

/// A number, perhaps with another in brackets, and its unit if it has one.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?<number>[0-9][0-9.]*)(?:\([0-9.]+\))? ?(?<unit>kv|千伏|万伏|v|伏)?").expect("a fixed pattern")
});

/// 110kV(66kV), which is read as 110(66)kV is.
static TWO_UNITS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([0-9])kv\(([0-9]+)(?:kv)?\)").expect("a fixed pattern"));

/// The words of voltage cells, compiled.
struct CellWords {
    any: Regex,
    except: Regex,
    beside_numbers: Regex,
    /// Words such as 低压, each with the voltages that it stands for.
    shorthand: Vec<(Regex, String)>,
}

/// The bands of voltage that a cell states: none if it holds something else, and empty if it is blank or says "any".
pub(crate) fn voltages_of_cell(reading: &Reading, cell: &str) -> Result<Option<Vec<VoltageRange>>> {
    Ok(reading.cached_for_ontology("", || CellWords::new(&reading.ontology.phrasebook))?.read(cell))
}

impl CellWords {
    fn new(phrasebook: &Phrasebook) -> Result<Self> {
        let mut shorthand = Vec::new();
        for cue in phrasebook.cues("table-voltage-shorthand") {
            shorthand.push((phrasebook.regex(&cue.alternatives())?, fold(cue.means.as_deref().unwrap_or_default())));
        }
        Ok(Self {
            any: phrasebook.regex("^<<table-voltage-any>>")?,
            except: phrasebook.regex("<<table-voltage-except>>")?,
            beside_numbers: phrasebook.regex("<<table-voltage-word>>")?,
            shorthand,
        })
    }

    fn read(&self, cell: &str) -> Option<Vec<VoltageRange>> {
        let mut cell = TWO_UNITS.replace_all(&fold(cell), "${1}(${2})kv").into_owned();
        for (word, means) in &self.shorthand {
            cell = word.replace_all(&cell, means).into_owned();
        }
        let mut bands = self.stated(&self.except.replace_all(&cell, "").replace("()", ""))?;
        for clause in self.except.captures_iter(&cell) {
            for excepted in self.stated(clause.iter().skip(1).flatten().next()?.as_str())? {
                if bands.is_empty() {
                    bands.push(VoltageRange::default());
                }
                bands = bands.into_iter().flat_map(|band| without(band, excepted)).collect();
                if bands.is_empty() {
                    return None;
                }
            }
        }
        Some(bands)
    }

    /// The bands of folded words that except nothing.
    fn stated(&self, words: &str) -> Option<Vec<VoltageRange>> {
        if !words.contains(|c: char| c.is_ascii_digit()) && self.any.is_match(words)
            || !words.contains(char::is_alphanumeric)
        {
            return Some(Vec::new());
        }
        let has_bare_number = NUMBER.captures_iter(words).any(|parts| parts.name("unit").is_none());
        let beside_numbers = NUMBER.replace_all(words, "");
        if has_bare_number && self.beside_numbers.replace_all(&beside_numbers, "").contains(char::is_alphabetic) {
            return None;
        }
        let mentions = voltages(&Folded::new(&with_units(words)));
        let bands = mentions.iter().map(|mention| mention.range).collect_vec();
        (!bands.is_empty()).then_some(bands)
    }
}

/// Bare numbers are kilovolts, unless one of them can only be volts: 220/380 is low voltage.
fn with_units(words: &str) -> String {
    let is_in_volts = |parts: &Captures<'_>| {
        let number = parts["number"].parse::<f64>().unwrap_or_default();
        Voltage::from_cell(&parts[0]).is_some_and(|voltage| voltage.kilovolts() < number)
    };
    let has_volts = !words.contains('±') && NUMBER.captures_iter(words).any(|parts| is_in_volts(&parts));
    let with_unit = |parts: &Captures<'_>| match parts.name("unit") {
        Some(_) => parts[0].to_owned(),
        None if has_volts && parts["number"].parse().is_ok_and(|number: u32| number > 100) => format!("{}v", &parts[0]),
        None => format!("{}kv", &parts[0]),
    };
    NUMBER.replace_all(words, with_unit).into_owned()
}

/// What is left of `band` below and above `excepted`.
fn without(band: VoltageRange, excepted: VoltageRange) -> Vec<VoltageRange> {
    let below = excepted.min.map(Voltage::previous_class).filter(|&max| !excepted.contains(max));
    let above = excepted.max.map(Voltage::next_class).filter(|&min| !excepted.contains(min));
    let below = below.map(|max| VoltageRange { min: None, max: Some(max) });
    let above = above.map(|min| VoltageRange { min: Some(min), max: None });
    below.into_iter().chain(above).filter_map(|side| shared(band, side)).collect()
}

/// The voltages that lie in both bands, if any do.
pub(super) fn shared(first: VoltageRange, second: VoltageRange) -> Option<VoltageRange> {
    let max = first.max.into_iter().chain(second.max).min();
    first.overlaps(second).then_some(VoltageRange { min: first.min.max(second.min), max })
}

/// Bands as a cell that reads back as the same bands.
pub(super) fn cell_of_voltages(reading: &Reading, bands: &[VoltageRange]) -> String {
    let worded = |band: &VoltageRange| match (band.min, band.max) {
        (Some(min), Some(max)) => [min, max].iter().dedup().join("~"),
        (Some(min), None) => format!("{min}{}", reading.language.pick("及以上", " and above")),
        (None, Some(max)) => format!("{max}{}", reading.language.pick("及以下", " and below")),
        (None, None) => String::new(),
    };
    bands.iter().map(worded).join("；")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::TestWorkspace;

    #[test]
    fn cells_mean_what_they_say() {
        let test = TestWorkspace::empty();
        let reading = test.read();
        let read =
            |cell: &str| voltages_of_cell(&reading, cell).unwrap().map(|bands| cell_of_voltages(&reading, &bands));
        let cases = [
            ("各电压等级", ""),
            ("/", ""),
            ("35及以下", "35kV及以下"),
            ("≥220", "220kV及以上"),
            ("110~220kV", "110kV~220kV"),
            ("110(66)及以上", "66kV及以上"),
            ("500kV（330kV）及以上", "330kV及以上"),
            ("220/500", "220kV；500kV"),
            ("高于220kV", "330kV及以上"),
            ("＜220kV", "110kV及以下"),
            ("大于10kV小于110kV", "20kV~66kV"),
            ("35kV（含）-220kV（含）", "35kV~220kV"),
            ("35kV（含）-220kV（不含）", "35kV~110kV"),
            ("500kV以下（不含500kV）", "330kV及以下"),
            ("除220kV外", "110kV及以下；330kV及以上"),
            ("非220kV", "110kV及以下；330kV及以上"),
            ("110kV及以上（330kV除外）", "110kV~220kV；500kV及以上"),
            ("380", "0.4kV"),
            ("220/380", "0.22kV；0.4kV"),
            ("低压", "1kV及以下"),
        ];
        assert_eq!(cases.map(|(cell, _)| (cell, read(cell))), cases.map(|(cell, wanted)| (cell, Some(wanted.into()))));
        for (_, written) in cases {
            assert_eq!(read(written).as_deref(), Some(written));
        }
        assert_eq!(["很高", "2号主变", "110kV（110kV除外）"].map(read), [None, None, None]);
    }
}
