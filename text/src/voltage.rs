use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::{Folded, Span, fold, numeral};

const NOMINAL_KV: [f64; 14] = [0.4, 3.0, 6.0, 10.0, 20.0, 35.0, 66.0, 110.0, 220.0, 330.0, 500.0, 750.0, 800.0, 1000.0];

/// A voltage, kept in whole volts so that it compares exactly.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Voltage(u32);

impl Voltage {
    pub fn from_kilovolts(kilovolts: f64) -> Self {
        Self((kilovolts * 1000.0).round() as u32)
    }

    pub fn kilovolts(self) -> f64 {
        f64::from(self.0) / 1000.0
    }

    /// The voltage class. Plant is also named by its rating, from 5% below its class to 20% above: 380V, 10.5kV, 252kV.
    fn class(self) -> Self {
        let classes = NOMINAL_KV.into_iter().map(Self::from_kilovolts);
        let rated = classes.filter(|class| (class.0 / 20 * 19..=class.0 / 5 * 6).contains(&self.0));
        rated.min_by_key(|class| class.0.abs_diff(self.0)).unwrap_or(self)
    }

    /// Reads a table cell that holds one voltage: 220kV, 220千伏, 380V, or a bare 220, which is in kilovolts.
    pub fn from_cell(cell: &str) -> Option<Self> {
        match voltages(&Folded::new(cell))[..] {
            [] => fold(cell).parse().ok().filter(|kv| (0.001..=1200.0).contains(kv)).map(Self::from_kilovolts),
            [only] => only.range.exact(),
            _ => None,
        }
    }
}

impl fmt::Display for Voltage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}kV", self.kilovolts())
    }
}

/// Voltages between two inclusive bounds, either of which may be open.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub struct VoltageRange {
    pub min: Option<Voltage>,
    pub max: Option<Voltage>,
}

impl VoltageRange {
    pub fn contains(self, voltage: Voltage) -> bool {
        self.overlaps(voltage.into())
    }

    pub fn overlaps(self, other: Self) -> bool {
        let ordered = |low: Option<Voltage>, high: Option<Voltage>| low.zip(high).is_none_or(|(low, high)| low <= high);
        ordered(self.min, other.max) && ordered(other.min, self.max)
    }

    /// Whether the ranges share a voltage or a voltage class, as 380V and 0.4kV do.
    pub fn meets(self, other: Self) -> bool {
        let classes = |range: Self| Self { min: range.min.map(Voltage::class), max: range.max.map(Voltage::class) };
        classes(self).overlaps(classes(other))
    }

    /// The one voltage in the range, if that is all it holds.
    pub fn exact(self) -> Option<Voltage> {
        self.min.filter(|_| self.min == self.max)
    }
}

impl From<Voltage> for VoltageRange {
    fn from(voltage: Voltage) -> Self {
        Self { min: Some(voltage), max: Some(voltage) }
    }
}

/// A voltage or a range of them, as a text states it.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct VoltageMention {
    pub span: Span,
    pub range: VoltageRange,
}

static VOLTAGE: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"(?:[0-9]+(?:\.[0-9]+)?|[一二三四五六七八九十][零一二三四五六七八九十百]*)";
    let unit = "(?:kv|千伏|万伏|v|伏)";
    Regex::new(
        &format!(
            r"(?:(?<from>{number})\ ?(?<from_unit>{unit})?(?:[-~至到]|\ to\ )\ ?|(?<list>(?:{number}[/、])+))?
          (?<number>{number})[\ -]?(?<unit>{unit})
          (?<bound>\(?[及或含]?以[上下]\)?|\ (?:and|or)\ (?:above|below))?"
        )
        .split('\n')
        .map(str::trim_start)
        .collect::<String>(),
    )
    .expect("a fixed pattern")
});

/// The voltages in a text. 35kV及以下 and 35~110kV are ranges, 110/35kV is two voltages, and 400kVA is none.
pub fn voltages(text: &Folded) -> Vec<VoltageMention> {
    let mut found = Vec::new();
    for parts in VOLTAGE.captures_iter(text.as_str()) {
        let (whole, number) = (parts.get_match(), parts.name("number").expect("not optional"));
        let unit = &parts["unit"];
        let after = &text.as_str()[whole.end()..];
        let next_word = after.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
        let is_power = matches!(next_word, "a" | "ar" | "ah")
            || after.starts_with('安') && !after.starts_with("安装") && unit != "kv" && !after.starts_with("安全");
        let Some(last) = read(number.as_str(), unit).filter(|_| !is_power && (unit != "v" || next_word.is_empty()))
        else {
            continue;
        };
        // A bare number ahead of a voltage may as well be a list number or a bay's: 1、220kV, 2-110kV.
        let bare = |number| read(number, unit).filter(|v| unit == "v" || NOMINAL_KV.contains(&v.kilovolts()));
        let mut start = number.start();
        let mut last = last;
        if let Some((mark, rest)) =
            number.as_str().split_once('.').filter(|(mark, rest)| *mark != "0" && rest.len() > 1)
            && let Some(listed) = bare(rest)
        {
            // An item of a numbered list: 1.220kV.
            (start, last) = (start + mark.len() + 1, listed);
        }
        let mut range = VoltageRange::from(last);
        if let Some(from) = parts.name("from") {
            let first =
                parts.name("from_unit").map_or_else(|| bare(from.as_str()), |unit| read(from.as_str(), unit.as_str()));
            if let Some(first) = first {
                (start, range) =
                    (from.start(), VoltageRange { min: Some(first.min(last)), max: Some(first.max(last)) });
            }
        } else if let Some(list) = parts.name("list") {
            let mut at = list.start();
            for item in list.as_str().split_inclusive(['/', '、']) {
                let digits = item.trim_end_matches(['/', '、']);
                let is_list_number = item.ends_with('、') && digits.len() == 1;
                if let Some(voltage) = bare(digits).filter(|_| !is_list_number) {
                    found.push(VoltageMention { span: text.span(at..at + digits.len()), range: voltage.into() });
                }
                at += item.len();
            }
        }
        // 以上 and 以下 are read as including their bound, which for a rule is the reading that covers more work.
        match parts.name("bound").map(|bound| bound.as_str()) {
            Some(bound) if bound.contains('上') || bound.contains("above") => range.max = None,
            Some(_) => range.min = None,
            None => {}
        }
        found.push(VoltageMention { span: text.span(start..whole.end()), range });
    }
    found
}

fn read(number: &str, unit: &str) -> Option<Voltage> {
    let value: f64 = number.parse().ok().or_else(|| numeral(number).map(f64::from))?;
    let kilovolts = match unit {
        "kv" | "千伏" => value,
        "万伏" => value * 10.0,
        _ => value / 1000.0,
    };
    (0.001..=1200.0).contains(&kilovolts).then(|| Voltage::from_kilovolts(kilovolts))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bounds(text: &str) -> Vec<(Option<f64>, Option<f64>)> {
        let kv = |bound: Option<Voltage>| bound.map(Voltage::kilovolts);
        voltages(&Folded::new(text)).iter().map(|found| (kv(found.range.min), kv(found.range.max))).collect()
    }

    #[test]
    fn spellings_read_alike() {
        for text in [
            "220kV母线",
            "２２０ ＫＶ",
            "220千伏安装",
            "二百二十千伏",
            "22万伏",
            "220kVGIS",
            "1、220kV",
            "3、220kV",
            "2-220kV",
            "1.220kV",
            "①220kV",
        ] {
            assert_eq!(bounds(text), [(Some(220.0), Some(220.0))], "{text}");
        }
        assert_eq!(bounds("110kV 2号主变"), [(Some(110.0), Some(110.0))]);
        assert_eq!(bounds("10.5kV"), [(Some(10.5), Some(10.5))]);
        assert_eq!(bounds("380V"), [(Some(0.38), Some(0.38))]);
    }

    #[test]
    fn reads_ranges_and_lists() {
        assert_eq!(bounds("35kV及以下"), [(None, Some(35.0))]);
        assert_eq!(bounds("220 kV and above"), [(Some(220.0), None)]);
        assert_eq!(bounds("35～110kV"), [(Some(35.0), Some(110.0))]);
        assert_eq!(bounds("110/35kV"), [(Some(110.0), Some(110.0)), (Some(35.0), Some(35.0))]);
    }

    #[test]
    fn classes_keep_the_order_of_voltages() {
        assert!((0..=130_000).map(|tens| Voltage(10 * tens).class()).is_sorted());
        assert!(NOMINAL_KV.into_iter().map(Voltage::from_kilovolts).all(|class| class.class() == class));
    }

    #[test]
    fn power_is_not_voltage() {
        assert_eq!(bounds("400kVA配变, 30kvar, 630千伏安, 2 valves"), []);
    }

    #[test]
    fn reads_cells() {
        assert_eq!(["220", "220KV", " 220千伏"].map(Voltage::from_cell), [Some(Voltage(220_000)); 3]);
        assert_eq!(["", "高压", "35kV及以下", "NaN"].map(Voltage::from_cell), [None; 4]);
    }
}
