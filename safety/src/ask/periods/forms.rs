//! The ways to write one day or period, each a pattern with the function that reads it.

use std::sync::LazyLock;

use jiff::civil::Date;
use jiff::{Span as Time, ToSpan};
use regex::{Captures, Regex};
use tailboard_text::numeral;

use super::{Period, Unstated};

pub(in crate::ask) const NUMBERS: [&str; 12] =
    ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// Anchored, with the capitals below written out.
pub(super) fn pattern(text: &str) -> Regex {
    let text = text
        .replace(
            "YEAR",
            r"(?<year>(?:19|20)[0-9]{2}(?:年度?)?|2[0-9]年|二[〇零][一二三][〇零一二三四五六七八九]年|今年|本年度?|去年|上一?年度?|前年|明年|(?:this|last|next) year)",
        )
        .replace(
            "MONTH",
            "(?<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|\
                           sep(?:tember|t)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)",
        )
        .replace("WEEKDAY", &format!("(?<weekday>{})", WEEKDAYS.join("|")))
        .replace("UNIT", "(?<unit>天|日|周|星期|礼拜|月|季度|年|day|week|month|quarter|year)")
        .replace("NUM", &format!("(?:[0-9]{{1,3}}|[一二两三四五六七八九十]{{1,3}}|{})", NUMBERS.join("|")))
        .replace("TH", "(?:st|nd|rd|th)?")
        .replace("TO", "(?:到|至|-|~| to | through | until )");
    Regex::new(&format!("^(?:{text})")).expect("a fixed pattern")
}

type Reader = fn(&Captures<'_>, Date) -> Option<Period>;

/// Of two that match as far, the earlier stands.
static FORMS: LazyLock<Vec<(Regex, Reader)>> = LazyLock::new(|| {
    let forms: [(&str, Reader); 45] = [
        ("YEAR(?:全年|一整?年)?", on_the_calendar),
        ("(?:19|20)[0-9]{2}(?:[-/.][0-9]{1,2}){1,2}|20[0-9]{6}", as_in_a_cell),
        ("(?:YEAR的?)?(?<half>[上下])半年", on_the_calendar),
        ("(?:YEAR的?)?[前头](?<first>NUM)个?(?<unit>季度)", start_of_year),
        ("YEAR的?[前头](?<first>NUM)个?(?<unit>月)", start_of_year),
        ("(?:YEAR的?)?(?<month>NUM)月份?(?<part>[上中下]旬|[上下]半个?月)", part_of_month),
        ("(?:YEAR的?)?最后一个?(?<unit>季度|月)", end_of_year),
        ("YEAR的?最?后(?<count>NUM)个(?<unit>季度|月)", end_of_year),
        ("(?:YEAR的?)?第一个(?<unit>月)", start_of_year),
        ("(?:YEAR的?)?(?<month>[0-9]{1,2})两个月份?", on_the_calendar),
        ("(?:YEAR的?)?(?<month>[一二三四五六七八九])(?<last_month>[二三四五六七八九十])(?:两个)?月份?", running),
        ("(?:YEAR的?)?(?<quarter>[一二三])(?<last_quarter>[二三四])(?:两个)?季度", running),
        ("(?:YEAR的?)?国庆节?(?:假期|长假)?", |parts, today| holiday(parts, today, 10, 7)),
        ("(?:YEAR的?)?(?:五一(?:劳动)?节?|劳动节)(?:假期|小?长假)?", |parts, today| {
            holiday(parts, today, 5, 5)
        }),
        ("(?<half>first|second) half(?: of the year)?", on_the_calendar),
        ("(?:YEAR的?)?(?<month>(?<day>元))旦", on_the_calendar),
        ("(?<half>h[12])", on_the_calendar),
        ("(?:YEAR的?)?第?(?<quarter>[1-4一二三四])个?季度", on_the_calendar),
        ("(?:YEAR ?)?q(?<quarter>[1-4])", on_the_calendar),
        ("(?:YEAR的?)?(?<month>NUM|元)月份?(?:(?<day>NUM)[日号])?", on_the_calendar),
        ("(?:YEAR的?)?(?<month>NUM)月(?<day>NUM)[日号]?TO(?<last_day>NUM)[日号]", on_the_calendar),
        ("(?:YEAR的?)?(?<month>NUM)月?份?TO(?<last_month>NUM)月份?", on_the_calendar),
        (
            "(?:(?<day>[0-9]{1,2})TH(?:(?:TO| and )(?<last_day>[0-9]{1,2})TH)? (?:of )?)?MONTH(?:,? (?:of )?YEAR)?",
            on_the_calendar,
        ),
        ("MONTH (?<day>[0-9]{1,2})TH(?:(?:TO| and )(?<last_day>[0-9]{1,2})TH)?(?:,? YEAR)?", on_the_calendar),
        ("(?<half>first|second|h1|h2)(?: half)? (?:of )?YEAR", on_the_calendar),
        ("YEAR ?(?<half>h[12])", on_the_calendar),
        ("(?<quarter>q[1-4]|(?:first|second|third|fourth) quarter)(?: (?:of )?YEAR)?", on_the_calendar),
        ("(?<shift>[今明后昨前])[天日]|(?<word>today|tomorrow|yesterday)", near_today),
        ("(?<shift>上上|下下|[上下]一?|[本这])个?UNIT", near_today),
        ("(?<shift>这)一个?(?<unit>周|星期|礼拜|季度)", near_today),
        ("(?<shift>上上|下下|[上下本这])个?(?<unit>周|星期|礼拜)(?<weekday>[一二三四五六日天])", near_today),
        ("(?<shift>this|last|previous|next|coming|upcoming) (?:calendar )?UNIT", near_today),
        ("(?<shift>this|last|next) WEEKDAY", near_today),
        ("WEEKDAY (?:of )?(?<shift>this|last|next) (?<unit>week)", near_today),
        ("(?:周|星期|礼拜)(?<weekday>[一二三四五六日天])", coming_weekday),
        ("WEEKDAY", coming_weekday),
        ("(?:the )?week ahead", |_, today| Period::of(unit("week", today)?.1.checked_add(7.days()).ok()?, 7.days())),
        ("今明两?天", |_, today| Period::of(today, 2.days())),
        ("明后两?天", |_, today| Period::of(today.tomorrow().ok()?, 2.days())),
        ("(?:last|past) (?<count>half)[ -](?:a )?(?<unit>year)", rolling),
        ("(?:最近|近|过去|这|(?<ahead>未来|接下来|今后))的?这?(?<count>NUM|半)个?UNIT(?:以?来|[以之]?内)?", rolling),
        ("(?<count>NUM|半)个?UNIT(?:以?来|[以之]?内)", rolling),
        (
            "(?:last|past|previous|preceding|recent|over|(?<ahead>next|coming)) (?<count>NUM|couple of)[ -]UNITs?",
            rolling,
        ),
        ("(?:the last|past) UNIT", rolling),
        ("year to date|ytd", |_, today| {
            Some(Period { from: Some(today.first_of_year()), to: today, unstated: Unstated::Nothing })
        }),
    ];
    forms.into_iter().map(|(text, read)| (pattern(text), read)).collect()
});

fn part<'a>(parts: &Captures<'a>, name: &str) -> Option<&'a str> {
    parts.name(name).map(|part| part.as_str())
}

fn number(text: &str) -> Option<i64> {
    let position = |words: &[&str]| words.iter().position(|word| text.starts_with(word)).map(|at| at as i64 + 1);
    let english = || position(&NUMBERS).or_else(|| position(&MONTHS)).or_else(|| position(&WEEKDAYS));
    let ordinal = || position(&["first", "second", "third", "fourth"]).or_else(|| position(&["上", "下"]));
    let other = || position(&["元", "couple"]);
    numeral(text.trim_start_matches(['q', 'h'])).map(i64::from).or_else(english).or_else(ordinal).or_else(other)
}

fn shift(word: &str) -> i64 {
    match word {
        "上上" => -2,
        "下下" => 2,
        _ if word.starts_with('前') => -2,
        _ if word.starts_with('后') => 2,
        _ if ["上", "去", "昨", "last", "previous", "yesterday"].iter().any(|back| word.starts_with(back)) => -1,
        _ if ["下", "明", "next", "coming", "upcoming", "tomorrow"].iter().any(|on| word.starts_with(on)) => 1,
        _ => 0,
    }
}

/// The length of a unit, and the start of the one that holds `today`.
pub(super) fn unit(word: &str, today: Date) -> Option<(Time, Date)> {
    let months_back = |months: i8| today.first_of_month().checked_sub(((today.month() - 1) % months).months()).ok();
    Some(match word {
        "周" | "星期" | "礼拜" | "week" => {
            (7.days(), today.checked_sub(today.weekday().to_monday_zero_offset().days()).ok()?)
        }
        "月" | "month" => (1.month(), months_back(1)?),
        "季度" | "quarter" => (3.months(), months_back(3)?),
        "年" | "year" => (12.months(), months_back(12)?),
        _ => (1.day(), today),
    })
}

/// A day or a month in figures, which is read as a ledger's cell is.
fn as_in_a_cell(parts: &Captures<'_>, _today: Date) -> Option<Period> {
    let (from, to) = crate::profile::days(&parts[0]).ok()?;
    Some(Period { from: Some(from), to, unstated: Unstated::Nothing })
}

fn on_the_calendar(parts: &Captures<'_>, today: Date) -> Option<Period> {
    let stated = |name| part(parts, name).map_or(Some(None), |text| number(text).map(Some));
    let (month, months) = match (stated("half")?, stated("quarter")?, stated("month")?) {
        (Some(half), ..) => (6 * half - 5, 6),
        (_, Some(quarter), _) => (3 * quarter - 2, 3 * stated("last_quarter")?.map_or(1, |last| last - quarter + 1)),
        (.., Some(month)) => (month, stated("last_month")?.map_or(1, |last| last - month + 1)),
        _ => (1, 12),
    };
    let (day, last_day) = (stated("day")?, stated("last_day")?);
    let length = day.map_or(months.months(), |day| (last_day.unwrap_or(day) - day + 1).days());
    let start = |year| Date::new(year, month.try_into().ok()?, day.unwrap_or(1).try_into().ok()?).ok();
    let in_digits = |year: &str| -> String {
        let digit = |c: char| if c == '〇' { Some(0) } else { numeral(&c.to_string()) };
        year.trim_end_matches(['年', '度'])
            .chars()
            .map(|c| digit(c).and_then(|it| char::from_digit(it, 10)).unwrap_or(c))
            .collect()
    };
    let year = part(parts, "year").map(|year| match in_digits(year).parse() {
        Ok(short @ ..100) => 2000 + short,
        Ok(year) => year,
        Err(_) => today.year() + shift(year) as i16,
    });
    let from = match year {
        Some(year) => start(year)?,
        None => start(today.year()).filter(|from| *from <= today).or_else(|| start(today.year() - 1))?,
    };
    let unstated = if year.is_none() { Unstated::Year } else { Unstated::Nothing };
    Period::of(from, length).filter(|_| length.is_positive()).map(|period| Period { unstated, ..period })
}

/// The first so many months or quarters of a year.
fn start_of_year(parts: &Captures<'_>, today: Date) -> Option<Period> {
    let length = unit(part(parts, "unit")?, today)?.0
        * part(parts, "first").map_or(Some(1), number).filter(|count| *count <= 12)?;
    let year = on_the_calendar(parts, today)?;
    let period = Period { unstated: year.unstated, ..Period::of(year.from?, length)? };
    let has_not_ended = period.unstated == Unstated::Year && period.to > today;
    Some(if has_not_ended { period.in_year(today.year() - 1) } else { period })
}

/// The last months or quarters of a year.
fn end_of_year(parts: &Captures<'_>, today: Date) -> Option<Period> {
    let year = on_the_calendar(parts, today)?;
    let (length, start) = unit(part(parts, "unit")?, year.to)?;
    let count = part(parts, "count").map_or(Some(1), number).filter(|count| (1..=12).contains(count))?;
    let last = Period { from: Some(start.checked_sub(length * (count - 1)).ok()?), ..year };
    Some(if last.from > Some(today) { last.in_year(today.year() - 1) } else { last })
}

/// Two months or quarters that follow one another, as in 六七月份.
fn running(parts: &Captures<'_>, today: Date) -> Option<Period> {
    let mut numbers =
        ["month", "last_month", "quarter", "last_quarter"].into_iter().filter_map(|name| part(parts, name));
    (number(numbers.next()?)? + 1 == number(numbers.next()?)?).then(|| on_the_calendar(parts, today))?
}

/// The first days of a month. The holidays of the lunar calendar move from year to year, and are not read.
fn holiday(parts: &Captures<'_>, today: Date, month: i8, days: i8) -> Option<Period> {
    let year = on_the_calendar(parts, today)?;
    let first = year.to.with().month(month).day(1).build().ok()?;
    let holiday = Period { unstated: year.unstated, ..Period::of(first, days.days())? };
    Some(if holiday.from > Some(today) { holiday.in_year(today.year() - 1) } else { holiday })
}

/// A month or a quarter that shares the 月 or 季度 of a later one, as the 7 of 7、8月 does, with its length in bytes.
fn listed(text: &str, today: Date) -> Option<(usize, Period)> {
    static LISTED: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [("month", "月"), ("quarter", "季度")].map(|(name, unit)| {
            pattern(&format!("(?:YEAR的?)?第?(?<{name}>NUM)(?<rest>(?:[、和跟与及]第?NUM)+(?:两个)?{unit})"))
        })
    });
    let parts = LISTED.iter().find_map(|form| form.captures(text))?;
    Some((parts.name("rest")?.start(), on_the_calendar(&parts, today)?))
}

/// A third or a half of a month.
fn part_of_month(parts: &Captures<'_>, today: Date) -> Option<Period> {
    let month = on_the_calendar(parts, today)?;
    let (first, last) = match part(parts, "part")? {
        "上旬" => (1, 10),
        "中旬" => (11, 20),
        "下旬" => (21, 31),
        half if half.starts_with('上') => (1, 15),
        _ => (16, 31),
    };
    let day = |day: i8| month.to.with().day(day.min(month.to.day())).build().ok();
    Some(Period { from: Some(day(first)?), to: day(last)?, ..month })
}

fn near_today(parts: &Captures<'_>, today: Date) -> Option<Period> {
    let word = if parts.name("weekday").is_some() { "week" } else { part(parts, "unit").unwrap_or_default() };
    let (length, start) = unit(word, today)?;
    let from = start.checked_add(length * shift(part(parts, "shift").or(part(parts, "word"))?)).ok()?;
    match part(parts, "weekday") {
        Some(weekday) => Period::of(from.checked_add((number(weekday).unwrap_or(7) - 1).days()).ok()?, 1.day()),
        None => Period::of(from, length),
    }
}

fn coming_weekday(parts: &Captures<'_>, today: Date) -> Option<Period> {
    let ahead = number(part(parts, "weekday")?).unwrap_or(7) - i64::from(today.weekday().to_monday_one_offset());
    let day = Period::of(today.checked_add(ahead.rem_euclid(7).days()).ok()?, 1.day())?;
    Some(Period { unstated: Unstated::Week, ..day })
}

/// So long up to and including today, or from today on.
fn rolling(parts: &Captures<'_>, today: Date) -> Option<Period> {
    let length = match (part(parts, "count"), part(parts, "unit")?) {
        (Some("半" | "half"), "年" | "year") => 6.months(),
        (Some("半"), "月") => 15.days(),
        (count, word) => unit(word, today)?.0 * count.map_or(Some(1), number).filter(|count| *count > 0)?,
    };
    if parts.name("ahead").is_some() {
        return Period::of(today, length);
    }
    Some(Period {
        from: Some(today.checked_sub(length).ok()?.tomorrow().ok()?),
        to: today,
        unstated: Unstated::Nothing,
    })
}

/// Each reading of the start of `text`, with its length in bytes.
pub(super) fn at_start(text: &str, today: Date) -> impl Iterator<Item = (usize, Period)> {
    static NOT_A_WEEKDAY: LazyLock<Regex> = LazyLock::new(|| pattern("[、和]?[二三四]?级|共"));
    let whole = FORMS.iter().filter_map(move |(form, read)| {
        let parts = form.captures(text)?;
        let (found, rest) = text.split_at(parts.get_match().end());
        let runs_on = |kind: fn(&char) -> bool| found.ends_with(|c| kind(&c)) && rest.starts_with(|c| kind(&c));
        // 2012开关 is a breaker, the 二 of 下周二级 belongs to the level, and the 一 of 下周一共 to 一共.
        let bare_number =
            found.parse::<u16>().is_ok() && rest.starts_with(|c: char| c.is_alphabetic() && !"的到至".contains(c));
        let level = parts.name("weekday").is_some() && NOT_A_WEEKDAY.is_match(rest);
        let misread = runs_on(char::is_ascii_digit) || runs_on(char::is_ascii_alphabetic) || bare_number || level;
        Some((found.len(), read(&parts, today).filter(|_| !misread)?))
    });
    whole.chain(listed(text, today))
}
