use std::fmt;
use std::sync::LazyLock;

use regex::{Captures, Regex};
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
    #[must_use]
    pub fn class(self) -> Self {
        let classes = NOMINAL_KV.into_iter().map(Self::from_kilovolts);
        let rated = classes.filter(|class| (class.0 / 20 * 19..=class.0 / 5 * 6).contains(&self.0));
        rated.min_by_key(|class| class.0.abs_diff(self.0)).unwrap_or(self)
    }

    /// The lowest class above it, or itself if there is none.
    #[must_use]
    pub fn next_class(self) -> Self {
        NOMINAL_KV.into_iter().map(Self::from_kilovolts).find(|&class| class > self).unwrap_or(self)
    }

    /// The highest class below it, or itself if there is none.
    #[must_use]
    pub fn previous_class(self) -> Self {
        NOMINAL_KV.into_iter().map(Self::from_kilovolts).rfind(|&class| class < self).unwrap_or(self)
    }

    /// Reads a table cell that holds one voltage: 220kV, 220千伏, 380V, or a bare 220, which is in kilovolts.
    /// A bare 380 or 400 is in volts, as no grid here has such a class.
    pub fn from_cell(cell: &str) -> Option<Self> {
        match voltages(&Folded::new(cell))[..] {
            [] => {
                let number: f64 = fold(cell).parse().ok()?;
                read(&number.to_string(), if [380.0, 400.0].contains(&number) { "v" } else { "kv" })
            }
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
    let sign = "(?<at_least>不低于|不小于|大于等于|>=|≥)|(?<at_most>不高于|不大于|不超过|小于等于|<=|≤)|\
                (?<above>高于|大于|超过|>)|(?<below>低于|小于|<)";
    // 110(66)kV names two classes that a utility treats alike.
    let twin = |name| format!(r"(?:\((?<{name}>[0-9]{{1,4}})(?:kv)?\))?");
    let excluded = |name| format!(r"(?:\((?:(?<{name}>不)?(?:包?含|包括))(?:[0-9.]+{unit})?\))?");
    let from = format!(r"(?<from>{number}){} ?(?<from_unit>{unit})?{}", twin("from_twin"), excluded("from_excluded"));
    let last = format!(r"(?<number>{number}){}[ -]?(?<unit>{unit}){}", twin("twin"), excluded("excluded"));
    let open_end = r"(?<up>\([及或含]?以上\)|[及或含]?以上| (?:and|or) above)|(?<down>\([及或含]?以下\)|[及或含]?以下| (?:and|or) below)";
    Regex::new(&format!(
        r"(?:(?:{sign}) ?)?(?:{from}(?:[-~至到]| to ) ?±?|(?<list>(?:{number}[/、])+))?{last}(?:(?:电压等级)?(?:{open_end}){})?",
        excluded("end_excluded")
    ))
    .expect("a fixed pattern")
});

/// The voltages in a text, each as its [class](Voltage::class).
///
/// 35kV及以下, 高于110kV, 35~110kV and 110(66)kV are ranges, 110/35kV is two voltages, and 400kVA is none.
pub fn voltages(text: &Folded) -> Vec<VoltageMention> {
    let mut found: Vec<VoltageMention> = Vec::new();
    for parts in VOLTAGE.captures_iter(text.as_str()) {
        let Some((start, range)) = read_range(text.as_str(), &parts) else { continue };
        found.extend(listed(text, &parts));
        let span = text.span(start..parts.get_match().end());
        match found.last_mut() {
            // 大于35kV小于220kV is one range.
            Some(last) if last.range.max.is_none() && range.min.is_none() && is_joined(text, last.span, span) => {
                (last.span.end, last.range.max) = (span.end, range.max);
            }
            _ => found.push(VoltageMention { span, range }),
        }
    }
    found
}

fn is_joined(text: &Folded, first: Span, second: Span) -> bool {
    matches!(text.slice(Span::new(first.end, second.start)), "" | "且" | "但")
}

/// The range of one match, and the byte at which its words start.
fn read_range(text: &str, parts: &Captures<'_>) -> Option<(usize, VoltageRange)> {
    let (number, unit, has) = (parts.name("number")?, &parts["unit"], |name| parts.name(name).is_some());
    if !is_unit_of_voltage(unit, &text[parts.name("unit")?.end()..]) {
        return None;
    }
    // An item of a numbered list: 1.220kV.
    let after_mark = number.as_str().split_once('.').filter(|(mark, rest)| *mark != "0" && rest.len() > 1);
    let (mut start, last) = match after_mark.and_then(|(mark, rest)| Some((mark, read_bare(rest, unit)?))) {
        Some((mark, listed)) => (number.start() + mark.len() + 1, listed),
        None => (number.start(), read(number.as_str(), unit)?),
    };
    let twin = |name| read_bare(parts.name(name)?.as_str(), unit);
    let mut ends = vec![Some(last), twin("twin")];
    if let Some(from) = parts.name("from") {
        let first = match parts.name("from_unit") {
            Some(own_unit) => read(from.as_str(), own_unit.as_str()),
            None => read_bare(from.as_str(), unit),
        };
        if first.is_some() {
            start = from.start();
            ends.extend([first, twin("from_twin")]);
        }
    }
    let (low, high) = (*ends.iter().flatten().min()?, *ends.iter().flatten().max()?);
    let is_excluded = has("excluded") || has("end_excluded");
    // A bare 以上 or 以下 includes its bound, which for a rule is the reading that covers more work.
    let (min, max) = if has("above") || has("at_least") || has("up") {
        (Some(if has("above") || is_excluded { high.next_class() } else { low }), None)
    } else if has("below") || has("at_most") || has("down") {
        (None, Some(if has("below") || is_excluded { low.previous_class() } else { high }))
    } else {
        let min = if has("from_excluded") { low.next_class() } else { low };
        (Some(min), Some(if is_excluded && low < high { high.previous_class() } else { high }))
    };
    let sign = ["at_least", "at_most", "above", "below"].into_iter().find_map(|name| parts.name(name));
    Some((sign.filter(|_| !has("list")).map_or(start, |sign| sign.start()), VoltageRange { min, max }))
}

/// The voltages that share the unit of the last in a list: the 110 of 110/35kV.
fn listed(text: &Folded, parts: &Captures<'_>) -> Vec<VoltageMention> {
    let Some(list) = parts.name("list") else { return Vec::new() };
    let (mut found, mut at) = (Vec::new(), list.start());
    for item in list.as_str().split_inclusive(['/', '、']) {
        let digits = item.trim_end_matches(['/', '、']);
        let is_list_number = item.ends_with('、') && digits.len() == 1;
        if let Some(voltage) = read_bare(digits, &parts["unit"]).filter(|_| !is_list_number) {
            found.push(VoltageMention { span: text.span(at..at + digits.len()), range: voltage.into() });
        }
        at += item.len();
    }
    found
}

/// Whether `unit` is not just the start of a unit of power, as in kVA and 千伏安, or of a word.
fn is_unit_of_voltage(unit: &str, after: &str) -> bool {
    let next_word = after.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    let is_ampere = after.starts_with('安') && !["安装", "安全", "安稳"].iter().any(|word| after.starts_with(word));
    let is_power = matches!(next_word, "a" | "ar" | "ah") || is_ampere && unit != "kv";
    !is_power && (unit != "v" || next_word.is_empty())
}

/// A number without its own unit is a voltage only if it is a class: the 2 of 2-110kV may be a bay's.
fn read_bare(number: &str, unit: &str) -> Option<Voltage> {
    let stated = read_exactly(number, unit)?;
    (unit == "v" || NOMINAL_KV.contains(&stated.kilovolts())).then(|| stated.class())
}

fn read(number: &str, unit: &str) -> Option<Voltage> {
    read_exactly(number, unit).map(Voltage::class)
}

fn read_exactly(number: &str, unit: &str) -> Option<Voltage> {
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
        assert_eq!(bounds("10.5kV"), [(Some(10.0), Some(10.0))]);
        assert_eq!(bounds("380V"), [(Some(0.4), Some(0.4))]);
    }

    #[test]
    fn reads_ranges_and_lists() {
        assert_eq!(bounds("35kV及以下"), [(None, Some(35.0))]);
        assert_eq!(bounds("220 kV and above"), [(Some(220.0), None)]);
        assert_eq!(bounds("35～110kV"), [(Some(35.0), Some(110.0))]);
        assert_eq!(bounds("110/35kV"), [(Some(110.0), Some(110.0)), (Some(35.0), Some(35.0))]);
    }

    #[test]
    fn bounds_mean_what_they_say() {
        for (text, min, max) in [
            ("高于110kV", Some(220.0), None),
            ("≥220kV", Some(220.0), None),
            ("＜110kV", None, Some(66.0)),
            ("不超过35kV", None, Some(35.0)),
            ("220kV以下（不含220kV）", None, Some(110.0)),
            ("110kV（含）以上", Some(110.0), None),
            ("大于35kV小于220kV", Some(66.0), Some(110.0)),
            ("110kV（含）-500kV（含）", Some(110.0), Some(500.0)),
            ("35kV（不含）至220kV（不含）", Some(66.0), Some(110.0)),
            ("110（66）kV", Some(66.0), Some(110.0)),
            ("500（330）kV及以上", Some(330.0), None),
            ("110（66）kV及以下", None, Some(110.0)),
            ("110（66）kV～220kV", Some(66.0), Some(220.0)),
        ] {
            assert_eq!(bounds(text), [(min, max)], "{text}");
        }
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
        assert_eq!(["380", "400", "0.38"].map(Voltage::from_cell), [Some(Voltage(400)); 3]);
        assert_eq!(["", "高压", "35kV及以下", "NaN"].map(Voltage::from_cell), [None; 4]);
    }
}
