//! Measures other than voltage, with the bounds that their words put on them.

use std::sync::LazyLock;

use regex::Regex;

use crate::{Folded, Span, numeral};

/// A measure such as 5米, 超过3吨 or 15%~30%. An open bound is infinite, and one that is left out, as the 3 of
/// 超过3吨 is, lies a hair inside.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantity {
    pub span: Span,
    /// The base unit: metres for every length, tonnes for every mass.
    pub unit: &'static str,
    pub min: f64,
    pub max: f64,
}

impl Quantity {
    /// Whether some value could be both. Two ranges that only touch, as 5米以下 and 5米以上 do, share none.
    pub fn overlaps(&self, other: &Self) -> bool {
        let (low, high) = (self.min.max(other.min), self.max.min(other.max));
        self.unit == other.unit && (low < high || low == high && (self.min == self.max || other.min == other.max))
    }
}

/// Less than any two measures on a ticket differ by.
const HAIR: f64 = 1e-6;

/// Spellings, longest first within each alternative, with their base unit and size.
const UNITS: [(&str, &str, f64); 14] = [
    ("mva|兆伏安", "kVA", 1000.0),
    ("kva|千伏安", "kVA", 1.0),
    ("mm|毫米", "m", 0.001),
    ("cm|厘米|公分", "m", 0.01),
    ("km|千米|公里", "m", 1000.0),
    ("kg|千克|公斤", "t", 0.001),
    ("metres|meters|m|米", "m", 1.0),
    ("tonnes|tons|t|吨", "t", 1.0),
    ("hours|h|小时", "h", 1.0),
    ("days|天", "h", 24.0),
    ("%", "%", 1.0),
    ("°c|°|度", "°", 1.0),
    ("ω|欧姆|欧", "Ω", 1.0),
    ("人", "persons", 1.0),
];

static QUANTITY: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"[0-9]+(?:\.[0-9]+)?|[一二两三四五六七八九十][一二三四五六七八九十百]*";
    let unit = UNITS.map(|(spellings, ..)| spellings).join("|");
    let below = "不超过|未超过|不大于|不高于|小于等于|<=|≤|(?<less>小于|低于|少于|不足|<|under |below |less than )";
    let above = "不小于|不低于|不少于|大于等于|达到|>=|≥|(?<more>超过|大于|高于|>|over |above |more than )";
    let included = format!(r"(?<included>\(含(?:{number})? ?(?:{unit})?\))?");
    Regex::new(&format!(
        "(?:(?<below>{below})|(?<above>{above}))? ?(?:(?<from>{number}) ?(?:{unit})?(?:\\(含\\))?[-~至到] ?)?(?<number>{number}) ?\
         (?<unit>{unit}){included}(?:(?<down>[及或]?以[下内])|(?<up>[及或]?以上|[<≤]))?"
    ))
    .expect("a fixed pattern")
});

/// The measures in a text, in order.
pub fn quantities(text: &Folded) -> Vec<Quantity> {
    let read = |parts: regex::Captures<'_>| {
        let (spelling, has) = (parts.name("unit")?, |name| parts.name(name).is_some());
        // The m of mA, m² and m3 is no length.
        let goes_on =
            |c: char| c.is_ascii_alphabetic() || "²³".contains(c) || spelling.as_str() == "m" && "23".contains(c);
        if spelling.as_str().is_ascii() && text.as_str()[spelling.end()..].starts_with(goes_on) {
            return None;
        }
        let &(_, unit, size) = UNITS.iter().find(|(known, ..)| known.split('|').any(|one| one == spelling.as_str()))?;
        let value = |name| {
            let digits = parts.name(name)?.as_str();
            Some(digits.parse().ok().or_else(|| numeral(digits).map(f64::from))? * size)
        };
        let last = value("number")?;
        let min = if has("below") || has("down") { f64::NEG_INFINITY } else { value("from").unwrap_or(last).min(last) };
        let max = if has("above") || has("up") { f64::INFINITY } else { last };
        let inset = |name| if has(name) && !has("included") { HAIR } else { 0.0 };
        let span = text.span(parts.get_match().range());
        Some(Quantity { span, unit, min: min + inset("more"), max: max - inset("less") })
    };
    QUANTITY.captures_iter(text.as_str()).filter_map(read).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<(&'static str, f64, f64)> {
        quantities(&Folded::new(text)).iter().map(|found| (found.unit, found.min, found.max)).collect()
    }

    #[test]
    fn reads_bounds_and_units() {
        const OPEN: f64 = f64::INFINITY;
        assert_eq!(read("深度超过５米"), [("m", 5.0 + HAIR, OPEN)]);
        assert_eq!(read("超过 5 m（含 5 m），1 m到 3m，95m³"), [("m", 5.0, OPEN), ("m", 1.0, 3.0)]);
        assert_eq!(read("不超过500kg"), [("t", -OPEN, 0.5)]);
        assert_eq!(read("三米及以上，15%～30%"), [("m", 3.0, OPEN), ("%", 15.0, 30.0)]);
        assert_eq!(read("50cm≤沉降值<2m"), [("m", 0.5, OPEN), ("m", -OPEN, 2.0 - HAIR)]);
        assert_eq!(read("220kV 2 main transformers"), []);
    }
}
