//! The days and periods that a question names, in Chinese or English. Weeks start on Monday.
//!
//! `forms` reads one of them. Here they are joined into ranges, or left open at one end.

mod forms;

use std::sync::LazyLock;

use jiff::civil::Date;
use jiff::{Span as Time, ToSpan};
use regex::{Captures, Regex};
use tailboard_text::{Folded, Span};

pub(super) use self::forms::NUMBERS;
use self::forms::{at_start, pattern, unit};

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

    /// Whether the jobs of this period are still those of a plan: it is to come, or is today or this week. Without a
    /// year it must be near, as 3月 in January is last year's.
    pub fn is_planned_for(self, today: Date) -> bool {
        let Self { from: Some(from), to, unstated } = self.looking_ahead(today) else { return false };
        let is_near = unstated != Unstated::Year || from <= today.saturating_add(14.days());
        from > today && is_near || to >= today && (to - from).get_days() < 7 && is_near && (from == today || to > today)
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
            if let Some(morrow) = period.to.tomorrow().ok().filter(|_| period.is_day() && next > end) {
                let words = ["日", "号"].map(|word| format!("{}{word}", morrow.day()));
                let stated = words.iter().find(|words| text[next..].starts_with(*words));
                stated.into_iter().for_each(|words| add(next + words.len(), Some(Period { to: morrow, ..period })));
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
            ("下周三、周四|2027年1月6日和7日|下周三下周四|next Wednesday and Thursday", "2027-01-06 2027-01-07"),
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
            ("五一|去年劳动节", "2026-05-01 2026-05-05"),
            ("元旦", "2027-01-01 2027-01-01"),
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
