//! The days and periods that a question names, in Chinese or English. Weeks start on Monday.

use std::sync::LazyLock;

use jiff::civil::Date;
use jiff::{Span as Time, ToSpan};
use regex::{Captures, Regex};
use tailboard_text::{Folded, Span, numeral};

/// From one day to another, both included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Period {
    /// None in "before March".
    pub from: Option<Date>,
    pub to: Date,
    unstated: Unstated,
}

/// What the words for a period leave out.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Unstated {
    Nothing,
    /// It is then the latest such period that has begun.
    Year,
    /// It is then the coming such day.
    Week,
}

impl Period {
    fn of(from: Date, length: Time) -> Option<Self> {
        Some(Self {
            from: Some(from),
            to: from.checked_add(length).ok()?.yesterday().ok()?,
            unstated: Unstated::Nothing,
        })
    }

    /// In this year, unless it names its own: the second half of 去年上半年和下半年.
    pub fn in_year(self, year: i16) -> Self {
        let Some(from) = self.from.filter(|_| self.unstated == Unstated::Year) else { return self };
        let shift = (year - from.year()).years();
        let to = self.to.saturating_add(shift);
        let to = if self.to == self.to.last_of_month() { to.last_of_month() } else { to };
        Self { from: Some(from.saturating_add(shift)), to, unstated: Unstated::Nothing }
    }

    pub fn names_its_year(self) -> bool {
        self.unstated == Unstated::Nothing
    }

    pub fn is_day(self) -> bool {
        self.from == Some(self.to)
    }

    /// For a question about records, 周一 may mean every Monday, and a period to come asks for a forecast.
    pub fn looking_back(self, today: Date) -> Option<Self> {
        (self.unstated != Unstated::Week && self.from <= Some(today)).then_some(self)
    }

    /// For a question about plans, a period without a year is the nearest one, though it lies ahead.
    pub fn looking_ahead(self, today: Date) -> Self {
        let next = |day: Date| day.saturating_add(1.year());
        let half_a_year_ago = today.saturating_sub(6.months());
        if self.unstated == Unstated::Year && self.to < half_a_year_ago {
            Self { from: self.from.map(next), to: next(self.to), ..self }
        } else {
            self
        }
    }
}

pub(super) const NUMBERS: [&str; 12] =
    ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// Anchored, with the capitals below written out.
fn pattern(text: &str) -> Regex {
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
    let forms: [(&str, Reader); 43] = [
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
        ("(?:YEAR的?)?国庆节?(?:假期|长假)?", national_day),
        ("(?<half>first|second) half(?: of the year)?", on_the_calendar),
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
fn unit(word: &str, today: Date) -> Option<(Time, Date)> {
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

/// The first week of October. The other holidays move from year to year.
fn national_day(parts: &Captures<'_>, today: Date) -> Option<Period> {
    let year = on_the_calendar(parts, today)?;
    let week =
        Period { unstated: year.unstated, ..Period::of(year.to.with().month(10).day(1).build().ok()?, 7.days())? };
    Some(if week.from > Some(today) { week.in_year(today.year() - 1) } else { week })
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
fn at_start(text: &str, today: Date) -> impl Iterator<Item = (usize, Period)> {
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

/// Every period that a text may name. They overlap, and the caller keeps those that read the whole text best.
pub(super) fn periods(folded: &Folded, today: Date) -> Vec<(Span, Period)> {
    static BEFORE_IT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            "(?<since>since (?:the (?:start|beginning) of )?|after )|(?<until>before )|(?<week>week (?:of|starting|beginning|commencing) )|between |in |",
        )
    });
    static AFTER_IT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            "(?<since>(?:年?初)?(?:以来|至今|到现在|到今天|到目前|起|开始)|[之以]后| onwards?| to (?:date|now))|(?<until>[之以]前)|(?<week>[那这]一?周)",
        )
    });
    static ALSO: LazyLock<Regex> = LazyLock::new(|| pattern("[、和跟及]| and | or "));
    static TO: LazyLock<Regex> = LazyLock::new(|| pattern("(?:年?初|开始|起)?TO|(?<and> and )"));
    static END: LazyLock<Regex> = LazyLock::new(|| pattern("(?<year>年?)[底末]"));
    let (text, mut found) = (folded.as_str(), Vec::new());
    let open_ended = |period: Period, words: &Captures<'_>| match (words.name("since"), words.name("until")) {
        (Some(_), _) => Some(Period { to: today.max(period.to.min(period.from?)), ..period }),
        (_, Some(_)) => Some(Period { from: None, to: period.from?.yesterday().ok()?, ..period }),
        _ if words.name("week").is_some() => {
            Period::of(unit("week", period.looking_ahead(today).to)?.1, 7.days()).filter(|_| period.is_day())
        }
        _ => Some(period),
    };
    for (start, first) in text.char_indices() {
        if first.is_ascii_alphanumeric() && text[..start].ends_with(|c: char| c.is_ascii_alphanumeric()) {
            continue;
        }
        let lead = BEFORE_IT.captures(&text[start..]).expect("it may be empty");
        let head = start + lead[0].len();
        for (length, period) in at_start(&text[head..], today) {
            let end = head + length;
            let mut add =
                |end, period: Option<Period>| found.extend(period.map(|period| (folded.span(start..end), period)));
            if &text[start..end] != "may" {
                add(end, open_ended(period, &lead));
            }
            if let Some(words) = AFTER_IT.captures(&text[end..]) {
                add(end + words[0].len(), open_ended(period, &words));
            }
            // Two days running are one period. Two longer ones may be meant for comparing.
            let next = end + ALSO.find(&text[end..]).map_or(0, |also| also.end());
            for (length, last) in at_start(&text[next..], today).filter(|(_, last)| period.is_day() && last.is_day()) {
                add(next + length, range(period, period.to, last).filter(|both| both.to.yesterday().ok() == both.from));
            }
            let to = TO.captures(&text[end..]).filter(|to| to.name("and").is_none() || &lead[0] == "between ");
            let Some((next, from)) = to.map(|to| end + to[0].len()).zip(period.from) else { continue };
            for (length, last) in at_start(&text[next..], today) {
                let whole = range(period, from, last);
                add(next + length, whole);
                END.find(&text[next + length..]).into_iter().for_each(|end| add(next + length + end.end(), whole));
            }
            if let Some(end) = END.captures(&text[next..]).filter(|end| !end["year"].is_empty()) {
                add(next + end[0].len(), Some(Period { to: from.last_of_year(), ..period }));
            }
        }
    }
    found
}

/// From one period to another. An end without a year or a week takes it from the other end.
fn range(first: Period, from: Date, last: Period) -> Option<Period> {
    let in_year = |day: Date, year: i16| day.checked_add((year - day.year()).years()).ok();
    let (from, to) = match (first.unstated, last.unstated) {
        (_, Unstated::Week) => (from, from.checked_add(last.to.weekday().since(from.weekday()).days()).ok()?),
        (Unstated::Week, _) => (last.to.checked_sub(last.to.weekday().since(from.weekday()).days()).ok()?, last.to),
        (_, Unstated::Year) => {
            (from, (from.year()..=from.year() + 1).filter_map(|year| in_year(last.to, year)).find(|to| *to >= from)?)
        }
        (Unstated::Year, _) => (
            [0, 1].into_iter().filter_map(|back| in_year(from, last.to.year() - back)).find(|from| *from <= last.to)?,
            last.to,
        ),
        _ => (from, last.to),
    };
    let unstated = if last.unstated == Unstated::Nothing { last.unstated } else { first.unstated };
    (from <= to).then_some(Period { from: Some(from), to, unstated })
}

#[cfg(test)]
mod tests {
    use super::*;

    const TODAY: Date = Date::constant(2027, 1, 1);

    fn whole(text: &str) -> Option<Period> {
        periods(&Folded::new(text), TODAY)
            .into_iter()
            .find(|(span, _)| *span == Span::of(text))
            .map(|(_, period)| period)
    }

    #[test]
    fn periods_are_read_to_the_day() {
        for (texts, expected) in [
            ("去年|2026年|2026|last year|2026年全年", "2026-01-01 2026-12-31"),
            ("近一年|过去12个月|一年来|这一年|past year|the last year|last twelve months", "2026-01-02 2027-01-01"),
            ("近半年|最近六个月", "2026-07-02 2027-01-01"),
            ("下周|下个礼拜|next week", "2027-01-04 2027-01-10"),
            ("这周|本周|这一周|this week", "2026-12-28 2027-01-03"),
            ("下周三", "2027-01-06 2027-01-06"),
            ("上季度|去年第四季度|四季度|Q4 2026|fourth quarter of last year|2026年10到12月", "2026-10-01 2026-12-31"),
            ("上个月|12月|in December|2026-12", "2026-12-01 2026-12-31"),
            (
                "去年上半年|去年年初到6月底|first half of 2026|2026年1月至6月|between January and June 2026",
                "2026-01-01 2026-06-30",
            ),
            ("去年3月18日|2026/3/18|20260318|18 March 2026|March 18th, 2026|三月十八号", "2026-03-18 2026-03-18"),
            ("2026年4月以来|since April 2026|去年4月1日起", "2026-04-01 2027-01-01"),
            ("2024年到2025年|2024 to 2025|2024-2025", "2024-01-01 2025-12-31"),
            ("下周一到周三|Monday to Wednesday next week|周一至周三", "2027-01-04 2027-01-06"),
            ("下周三、周四|下周三下周四|next Wednesday and Thursday", "2027-01-06 2027-01-07"),
            ("1月6日那周|week of 4 January|the week ahead", "2027-01-04 2027-01-10"),
            ("3 September 2024|Sept 3, 2024|24年9月3号", "2024-09-03 2024-09-03"),
            ("去年年初以来|since the start of 2026", "2026-01-01 2027-01-01"),
            ("past couple of years", "2025-01-02 2027-01-01"),
            ("元月份", "2027-01-01 2027-01-31"),
            ("去年前三季度|前三季度|2026年前9个月", "2026-01-01 2026-09-30"),
            ("去年2月下旬", "2026-02-21 2026-02-28"),
            ("去年最后一个季度|去年后三个月|10月到年底|去年10月开始到年底|二〇二六年四季度", "2026-10-01 2026-12-31"),
            ("去年六七月份|六七两个月", "2026-06-01 2026-07-31"),
            ("去年国庆节|国庆假期", "2026-10-01 2026-10-07"),
            ("未来三天", "2027-01-01 2027-01-03"),
        ] {
            for text in texts.split('|') {
                let period = whole(text).unwrap_or_else(|| panic!("{text}"));
                assert_eq!(format!("{} {}", period.from.unwrap(), period.to), expected, "{text}");
            }
        }
        assert_eq!(
            whole("2026年以前").map(|period| (period.from, period.to)),
            Some((None, Date::constant(2025, 12, 31)))
        );
        assert_eq!(whole("1月4日到6日").unwrap().looking_ahead(TODAY).to, Date::constant(2027, 1, 6));
        assert_eq!(["周五", "明年"].map(|text| whole(text).unwrap().looking_back(TODAY)), [None, None]);
        for text in ["2025年和2026年", "下周一和下周三", "2月30日", "13月", "may", "2026年到2024年", "近0天"]
        {
            assert_eq!(whole(text), None, "{text}");
        }
    }
}
