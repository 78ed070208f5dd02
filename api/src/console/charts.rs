//! The geometry of the charts. Positions are percentages, so a chart takes any width and its type keeps its size.

use tailboard_safety::profile::{Rate, Trend, TrendMonth};

/// The months that a trend shows.
const MONTHS: usize = 24;

pub(super) fn percent(part: f64) -> String {
    format!("{:.1}%", 100.0 * part)
}

/// A rate's interval, in words.
pub(super) fn interval(rate: &Rate) -> String {
    format!("{:.1}–{}", 100.0 * rate.low, percent(rate.high))
}

/// The least of 1, 2 and 5 times a power of ten that is at least `value`, so that half of it is round too.
fn round_up(value: f64) -> f64 {
    let power = 10_f64.powf(value.log10().floor());
    [1.0, 2.0, 5.0].map(|step| step * power).into_iter().find(|&top| top >= value).unwrap_or(10.0 * power)
}

/// A trend as columns from a zero baseline: rates with their intervals where they are known, or else counts.
pub(super) struct TrendChart<'a> {
    pub by_rate: bool,
    /// The labels of the top, the middle and the baseline.
    pub ticks: [String; 3],
    pub columns: Vec<Column<'a>>,
}

pub(super) struct Column<'a> {
    pub month: &'a TrendMonth,
    /// Each from the top; none for a month that has no rate among months that do.
    pub value: Option<String>,
    pub interval: Option<(String, String)>,
    pub height: String,
}

impl<'a> TrendChart<'a> {
    pub fn new(trend: &'a Trend) -> Self {
        let months = &trend.months[trend.months.len().saturating_sub(MONTHS)..];
        let rate = |month: &TrendMonth| month.rate.filter(|_| trend.by_rate);
        let value = |month: &TrendMonth| {
            if trend.by_rate { rate(month).map(|rate| rate.value) } else { Some(month.count as f64) }
        };
        let highest = months.iter().filter_map(|month| rate(month).map(|rate| rate.high).or(value(month)));
        let top = round_up(highest.fold(if trend.by_rate { 0.01 } else { 2.0 }, f64::max));
        let down = |value: f64| percent(1.0 - value / top);
        let column = |month| Column {
            month,
            value: value(month).map(down),
            interval: rate(month).map(|rate| (down(rate.high), down(rate.low))),
            height: percent(value(month).unwrap_or(0.0) / top),
        };
        let tick = |value: f64| {
            if trend.by_rate { format!("{}%", (value * 1000.0).round() / 10.0) } else { value.to_string() }
        };
        Self {
            by_rate: trend.by_rate,
            ticks: [top, top / 2.0, 0.0].map(tick),
            columns: months.iter().map(column).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_axis_ends_on_a_round_number() {
        assert_eq!([2.0, 3.0, 10.0, 51.0, 130.0, 0.93].map(super::round_up), [2.0, 5.0, 10.0, 100.0, 200.0, 1.0]);
    }
}
