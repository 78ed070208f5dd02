//! Dates as ledgers and reports write them.

use std::ops::RangeInclusive;
use std::str::FromStr;
use std::sync::LazyLock;

use jiff::ToSpan;
use jiff::civil::{Date, date};
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::{fold_char, message};

/// A year outside these is a typing mistake.
const PLAUSIBLE_YEARS: RangeInclusive<i16> = 1950..=2099;
/// An order is settled when it alone reads this many times more cells than any other does.
const DECISIVE: usize = 20;
const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// How to read three numbers that do not begin with a four-digit year.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    /// 31/12/2023
    DayFirst,
    /// 12/31/2023
    MonthFirst,
    /// 23/12/31
    YearFirst,
}

impl FromStr for DateOrder {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "day-first" => Ok(Self::DayFirst),
            "month-first" => Ok(Self::MonthFirst),
            "year-first" => Ok(Self::YearFirst),
            _ => Err("the order is day-first, month-first or year-first".into()),
        }
    }
}

/// Why a cell gives no date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum DateError {
    #[error("{}", message!("日期为空", "the date is empty"))]
    Empty,
    #[error("{}", message!("日期无法识别", "the date cannot be read"))]
    Unreadable,
    #[error("{}", message!("年份不合常理", "the year is implausible"))]
    Implausible,
}

/// A column whose dates can be read in more than one order.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", message!(
    "{example} 可能是 {first}，也可能是 {second}，其余日期也无法判定",
    "{example} could be {first} or {second}, and the other dates do not settle it"
))]
pub struct AmbiguousDates {
    example: String,
    first: String,
    second: String,
}

/// Reads the dates of one column.
///
/// It takes 2023年5月6日, 2023.5.6, 2023-05-06, 20230506, 6 May 2023, 05/06/2023 and spreadsheet serial numbers. A time,
/// or the end of a range, may follow. A month alone (2023年5月, 202305) is its first day.
#[derive(Clone, Copy, Debug, Default)]
pub struct DateReader {
    order: Option<DateOrder>,
    counts_from_1904: bool,
    /// The column writes months as 2024.01, so its 2024.1 is October with the last 0 dropped by a spreadsheet.
    pads_months: bool,
}

impl DateReader {
    /// A reader with the given order, or else with the only order that fits the column.
    pub fn for_column<'a>(
        cells: impl IntoIterator<Item = &'a str>,
        order: Option<DateOrder>,
    ) -> Result<Self, AmbiguousDates> {
        const ORDERS: [DateOrder; 3] = [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst];
        let cells: Vec<_> = cells.into_iter().collect();
        let pads_months = cells.iter().any(|cell| cell.len() == 7 && cell.get(4..6) == Some(".0"));
        if order.is_some() {
            return Ok(Self { order, pads_months, ..Self::default() });
        }
        let numeric =
            cells.into_iter().filter(|cell| cell.len() > 4 && cell.trim_start().starts_with(char::is_numeric));
        let readings = numeric.filter_map(|cell| match written(cell) {
            Some(Written::Unordered(parts)) => Some((parts, ORDERS.map(|order| ordered(parts, order).ok()))),
            _ => None,
        });
        let readings: Vec<_> = readings.collect();
        let only =
            |a: usize, b: usize| readings.iter().filter(|(_, dates)| dates[a].is_some() && dates[b].is_none()).count();
        let best = (0..3)
            .max_by_key(|&order| readings.iter().filter(|(_, dates)| dates[order].is_some()).count())
            .unwrap_or(0);
        for rival in (0..3).filter(|&rival| only(best, rival) <= DECISIVE * only(rival, best)) {
            let disputed = readings.iter().filter(|(_, dates)| dates[rival].is_some() && dates[rival] != dates[best]);
            if let Some(([a, b, c], dates)) = disputed.min_by_key(|(_, dates)| dates[best].is_none()) {
                let shown = |order: usize| dates[order].map_or("a mistake".into(), |date| date.to_string());
                return Err(AmbiguousDates {
                    example: format!("{a:02}/{b:02}/{c:02}"),
                    first: shown(rival),
                    second: shown(best),
                });
            }
        }
        Ok(Self { order: Some(ORDERS[best]), pads_months, ..Self::default() })
    }

    /// Counts serial numbers from 1904, as some workbooks do, instead of from 1900.
    pub fn with_1904_serials(self, counts_from_1904: bool) -> Self {
        Self { counts_from_1904, ..self }
    }

    /// The date in a cell.
    pub fn read(&self, cell: &str) -> Result<Date, DateError> {
        match written(cell).ok_or(if cell.trim().is_empty() { DateError::Empty } else { DateError::Unreadable })? {
            Written::Day([year, month, day]) => checked(year, month, day),
            Written::Month(year, 1) if self.pads_months && cell.ends_with(".1") => checked(year, 10, 1),
            Written::Month(year, month) => checked(year, month, 1),
            Written::Unordered(parts) => ordered(parts, self.order.ok_or(DateError::Unreadable)?),
            Written::Serial(days) => {
                let zero = if self.counts_from_1904 { date(1904, 1, 1) } else { date(1899, 12, 30) };
                let day = zero.checked_add(days.days()).map_err(|_| DateError::Unreadable)?;
                checked(day.year(), day.month().into(), day.day().into())
            }
        }
    }
}

/// Whether a cell gives a month and no day.
pub fn is_month_only(cell: &str) -> bool {
    matches!(written(cell), Some(Written::Month(..)))
}

/// The first whole date in running text that begins with its year.
pub fn first_date(text: &str) -> Option<Date> {
    static DATE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?:19|20)[0-9]{2}(?: *年 *[0-9]{1,2} *月 *[0-9]{1,2} *[日号]|[-/.][0-9]{1,2}[-/.][0-9]{1,2})")
    });
    let folded: String = text.chars().map(fold_char).collect();
    DATE.find_iter(&folded).find_map(|found| DateReader::default().read(found.as_str()).ok())
}

/// What a cell says, before it is checked against the calendar.
enum Written {
    Day([i16; 3]),
    Month(i16, i16),
    Unordered([i16; 3]),
    Serial(i32),
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

fn written(cell: &str) -> Option<Written> {
    let folded: String = cell.trim().chars().take(40).map(fold_char).collect();
    let is_separator = |c: char| !c.is_ascii_alphanumeric();
    // Runs of digits or of letters, each with the text after it.
    let mut rest = folded.as_str();
    let mut next = || {
        let numeric = rest.starts_with(|c: char| c.is_ascii_digit());
        let end = rest.find(|c: char| is_separator(c) || c.is_ascii_digit() != numeric).unwrap_or(rest.len());
        let (part, after) = rest.split_at(end);
        rest = after.trim_start_matches(is_separator);
        (part, after[..after.len() - rest.len()].trim())
    };
    let [(a, ab), (b, bc), (c, cd), (d, _)] = [next(), next(), next(), next()];
    let number = |part: &str| part.parse::<i16>().ok();
    let month = |part: &str| MONTHS.iter().position(|month| part.starts_with(month)).map(|index| index as i16 + 1);
    let joins = |mark: &str| matches!(mark, "-" | "/" | ".");
    let is_digits = a.bytes().all(|byte| byte.is_ascii_digit());

    if let Some(month) = month(a) {
        let year = if ["st", "nd", "rd", "th"].contains(&c) { d } else { c };
        return Some(if b.len() == 4 {
            Written::Month(number(b)?, month)
        } else {
            Written::Day([number(year)?, month, number(b)?])
        });
    }
    match (a.len(), month(b)) {
        _ if !is_digits => None,
        (4, Some(month)) => Some(Written::Day([number(a)?, month, number(c)?])),
        (1 | 2, Some(month)) => Some(Written::Day([full_year(number(c)?), month, number(a)?])),
        (8 | 12 | 14, _) => Some(Written::Day([number(&a[..4])?, number(&a[4..6])?, number(&a[6..8])?])),
        (6, _) if b.is_empty() => Some(Written::Month(number(&a[..4])?, number(&a[4..])?)),
        (5, _) if c.is_empty() && (b.is_empty() && ab.is_empty() || [".", ","].contains(&ab)) => {
            Some(Written::Serial(a.parse().ok()?))
        }
        (4, _) if (ab == "年" || joins(ab)) && c.is_empty() && ["", "月", "月份"].contains(&bc) => {
            Some(Written::Month(number(a)?, number(b)?))
        }
        // A third number before a colon is an hour, and one before 月 or 年 ends a range of months.
        _ if c.is_empty() || cd.starts_with([':', '月', '年']) => None,
        (2 | 4, _) if ab == "年" && bc == "月" => Some(Written::Day([full_year(number(a)?), number(b)?, number(c)?])),
        (4, _) if joins(ab) && joins(bc) => Some(Written::Day([number(a)?, number(b)?, number(c)?])),
        (1 | 2, _) if joins(ab) && ab == bc && [1, 2, 4].contains(&c.len()) => {
            Some(Written::Unordered([number(a)?, number(b)?, number(c)?]))
        }
        _ => None,
    }
}

fn full_year(year: i16) -> i16 {
    match year {
        0..70 => year + 2000,
        70..100 => year + 1900,
        _ => year,
    }
}

fn ordered([a, b, c]: [i16; 3], order: DateOrder) -> Result<Date, DateError> {
    match order {
        DateOrder::DayFirst => checked(full_year(c), b, a),
        DateOrder::MonthFirst => checked(full_year(c), a, b),
        DateOrder::YearFirst => checked(full_year(a), b, c),
    }
}

fn checked(year: i16, month: i16, day: i16) -> Result<Date, DateError> {
    let date =
        i8::try_from(month).ok().zip(i8::try_from(day).ok()).and_then(|(month, day)| Date::new(year, month, day).ok());
    let date = date.ok_or(DateError::Unreadable)?;
    if PLAUSIBLE_YEARS.contains(&year) { Ok(date) } else { Err(DateError::Implausible) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn column(cells: &[&str]) -> Result<Vec<Result<Date, DateError>>, AmbiguousDates> {
        let reader = DateReader::for_column(cells.iter().copied(), None)?;
        Ok(cells.iter().map(|cell| reader.read(cell)).collect())
    }

    #[test]
    fn every_usual_spelling_is_the_same_day() {
        let spellings = "2023年5月6日|2023 年 05 月 06 日 14时|23年5月6号|2023.5.6|２０２３／５／６|20230506|20230506143000|45052|45052.6|\
            2023-05-06T14:30:00Z|2023-05-06 08:00至2023-05-08|2023年5月6日-8日|6 May 2023|06-May-23|May 6th, 2023";
        for cell in spellings.split('|') {
            assert_eq!(DateReader::default().read(cell), Ok(date(2023, 5, 6)), "{cell}");
        }
        assert_eq!(DateReader::default().with_1904_serials(true).read("43590"), Ok(date(2023, 5, 6)));
    }

    #[test]
    fn a_month_is_its_first_day() {
        for cell in ["2023年5月", "2023-05", "202305", "May 2023"] {
            assert_eq!(DateReader::default().read(cell), Ok(date(2023, 5, 1)), "{cell}");
            assert!(is_month_only(cell));
        }
    }

    #[test]
    fn october_that_lost_its_zero_is_told_from_january_by_the_column() {
        assert_eq!(column(&["2025.1", "2025.09"]).unwrap()[0], Ok(date(2025, 10, 1)));
        assert_eq!(column(&["2025.1", "2025.9"]).unwrap()[0], Ok(date(2025, 1, 1)));
    }

    #[test]
    fn mistakes_give_no_date() {
        for cell in ["2023-02-30", "5月6日", "2023", "待定", "14:30", "2023-05 14:30", "2023年5月-6月"] {
            assert_eq!(DateReader::default().read(cell), Err(DateError::Unreadable), "{cell}");
        }
        let read = column(&["10/25/2010", "10/01/1023", "01/02/2201", ""]).unwrap();
        assert_eq!(read[1..], [DateError::Implausible, DateError::Implausible, DateError::Empty].map(Err));
    }

    #[test]
    fn the_column_settles_the_order() {
        assert_eq!(column(&["05/06/2023", "25/06/2023"]).unwrap()[0], Ok(date(2023, 6, 5)));
        assert_eq!(column(&["05/06/2023", "06/25/2023"]).unwrap()[0], Ok(date(2023, 5, 6)));
        assert_eq!(column(&["05/05/2023"]).unwrap()[0], Ok(date(2023, 5, 5)));
        let message = column(&["05/06/2023", "2023-07-20"]).unwrap_err().to_string();
        assert!(message.starts_with("05/06/2023 could be 2023-06-05 or 2023-05-06"), "{message}");
        assert!(column(&["25/06/2023", "06/25/2023"]).is_err());
        assert!(column(&["23.5.6", "23.5.16"]).is_err());
    }

    #[test]
    fn prose_gives_its_first_whole_date() {
        assert_eq!(first_date("按2019版规程，2023年5月6日9时，……2023年6月1日印发"), Some(date(2023, 5, 6)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..ProptestConfig::default() })]

        #[test]
        fn no_cell_panics(cells in prop::collection::vec(r"[0-9０-９年月日./: May-]{0,16}|[0-9]{1,15}|\PC{0,12}", 0..6)) {
            let cells: Vec<_> = cells.iter().map(String::as_str).collect();
            for date in column(&cells).into_iter().flatten().flatten().chain(first_date(&cells.concat())) {
                prop_assert!(PLAUSIBLE_YEARS.contains(&date.year()));
            }
        }

        #[test]
        fn a_written_date_is_read_back(days in 0..30_000i32, form in prop::sample::select(vec!["%Y年%-m月%-d日", "%Y.%-m.%-d", "%Y%m%d", "%d %b %Y"])) {
            let day = date(1960, 1, 1) + days.days();
            prop_assert_eq!(DateReader::default().read(&day.strftime(form).to_string()), Ok(day));
        }
    }
}
