//! An inquiry's parts in words, so that a user can check how a question was read.

use itertools::Itertools;
use jiff::civil::Date;
use tailboard_text::say;

use super::column::{ColumnKind, role};
use super::{Bounds, Filter, Measure, Subject, Table, Test};

/// A test with more values than this names only the first ones.
const MOST_NAMED: usize = 8;

/// To two decimals at most, and without separators.
pub(crate) fn plain_number(number: f64) -> String {
    ((number * 100.0).round() / 100.0 + 0.0).to_string()
}

impl Table {
    pub fn subject_in_words(&self) -> String {
        match self.subject {
            Subject::Violations => say!(self.reading.language, "违章", "violations"),
            Subject::Jobs => say!(self.reading.language, "作业", "jobs"),
            Subject::PlannedJobs => say!(self.reading.language, "计划作业", "planned jobs"),
            Subject::Accidents => say!(self.reading.language, "事故", "accidents"),
        }
    }

    /// A number of records, with the measure word that Chinese needs.
    pub fn records_in_words(&self, count: impl std::fmt::Display) -> String {
        let word = match self.subject {
            Subject::Violations => "条",
            Subject::Jobs | Subject::PlannedJobs => "项",
            Subject::Accidents => "起",
        };
        self.reading.language.pick(&format!("{count} {word}"), &count.to_string()).to_owned()
    }

    pub fn label(&self, column: &str) -> String {
        self.column(column).map_or(column, |column| column.label.get(self.reading.language)).to_owned()
    }

    pub fn measure_in_words(&self, measure: &Measure) -> String {
        let (subject, column) = (self.subject_in_words(), self.label(measure.column().unwrap_or_default()));
        match measure {
            Measure::Count | Measure::Analysis(_) => say!(self.reading.language, "{subject}数", "number of {subject}"),
            Measure::Sum(_) => say!(self.reading.language, "{column}合计", "total {column}"),
            Measure::Mean(_) => say!(self.reading.language, "平均{column}", "mean {column}"),
            Measure::Largest(_) => say!(self.reading.language, "单条最高{column}", "highest {column}"),
            Measure::Smallest(_) => say!(self.reading.language, "单条最低{column}", "lowest {column}"),
            Measure::Distinct(_) => {
                say!(self.reading.language, "涉及的{column}数", "number of different values of {column}")
            }
            Measure::Rate => say!(self.reading.language, "违章率", "violation rate"),
            Measure::List => say!(self.reading.language, "{subject}清单", "list of {subject}"),
        }
    }

    /// With its column's name, unless the tests speak for themselves.
    pub fn filter_in_words(&self, filter: &Filter) -> String {
        let (label, tests) = (self.label(&filter.column), self.tests_in_words(filter));
        let is_units = self.column(&filter.column).is_ok_and(|column| column.kind == ColumnKind::Units);
        match (filter.any_of.first(), filter.negated) {
            (Some(Test::About(_)), false) => say!(self.reading.language, "涉及{tests}", "about {tests}"),
            (Some(Test::About(_)), true) => say!(self.reading.language, "不涉及{tests}", "not about {tests}"),
            (Some(Test::Words(_)), false) => say!(self.reading.language, "{label}含{tests}", "{label} holds {tests}"),
            (Some(Test::Words(_)), true) => {
                say!(self.reading.language, "{label}不含{tests}", "{label} does not hold {tests}")
            }
            (Some(Test::Number(bounds)), false) if !matches!(bounds, Bounds::Exactly(_)) => format!("{label} {tests}"),
            (Some(Test::LaterThan(_)), false) => say!(self.reading.language, "{label}{tests}", "{label} is {tests}"),
            (Some(Test::Number(_) | Test::LaterThan(_)), true) => {
                say!(self.reading.language, "除去{label} {tests} 的", "{label} is not {tests}")
            }
            (Some(Test::Period { .. }), false) if filter.column != role::DATE => {
                say!(self.reading.language, "{label}在 {tests}", "{label} is {tests}")
            }
            // "是否整改不是是" reads badly, and so does a denial of no value at all.
            (Some(Test::Values(names)), true)
                if filter.any_of.len() == 1 && names.iter().all(|it| it.chars().count() == 1) =>
            {
                let others =
                    self.column(&filter.column).map(|column| column.names(|value| !names.contains(&value.name)));
                match others
                    .ok()
                    .filter(|others| !others.is_empty())
                    .map(|others| self.test_in_words(&Test::Values(others)))
                {
                    Some(others) => {
                        say!(self.reading.language, "{label}为{others}或未填", "{label} is {others} or empty")
                    }
                    None => say!(self.reading.language, "{label}未填", "{label} is empty"),
                }
            }
            (Some(Test::Filled), true) => say!(self.reading.language, "{label}未填", "{label} is empty"),
            (_, true) => say!(self.reading.language, "{label}不是{tests}", "{label} is not {tests}"),
            _ if is_units || filter.column == role::DATE => tests,
            _ => say!(self.reading.language, "{label}为{tests}", "{label} is {tests}"),
        }
    }

    pub fn tests_in_words(&self, filter: &Filter) -> String {
        let outside = self.outside().ok().flatten().filter(|it| it.column == filter.column && it.column == role::UNIT);
        let one = |test: &Test| match test {
            Test::Values(names) if names.len() > 1 && outside.as_ref().is_some_and(|it| it.any_of[0] == *test) => {
                say!(self.reading.language, "外单位", "outside crews")
            }
            _ => self.test_in_words(test),
        };
        filter.any_of.iter().map(one).join(self.reading.language.pick(" 或 ", " or "))
    }

    fn test_in_words(&self, test: &Test) -> String {
        let separator = self.reading.language.pick("、", ", ");
        match test {
            Test::Values(names) if names.is_empty() => {
                say!(self.reading.language, "（台账中没有这样的取值）", "(no such value)")
            }
            Test::Values(names) => {
                names.iter().take(MOST_NAMED).join(separator) + if names.len() > MOST_NAMED { "…" } else { "" }
            }
            Test::Words(words) => format!("“{}”", words.iter().take(MOST_NAMED).join("/")),
            Test::About(name) => {
                let term = self.reading.ontology.vocabulary.named(name);
                term.map_or(name.as_str(), |term| term.label.get(self.reading.language)).to_owned()
            }
            Test::Period { from, to } => self.period_in_words(*from, *to),
            Test::Number(bounds) => self.bounds_in_words(*bounds),
            Test::LaterThan(other) => {
                let other = self.label(other);
                say!(self.reading.language, "晚于{other}", "later than {other}")
            }
            Test::Filled => say!(self.reading.language, "已填", "filled"),
        }
    }

    fn period_in_words(&self, from: Option<Date>, to: Date) -> String {
        let Some(from) = from else { return say!(self.reading.language, "{to} 及以前", "up to {to}") };
        let (year, month) = (from.year(), from.month());
        if from == to {
            to.to_string()
        } else if (from, to) == (from.first_of_year(), from.last_of_year()) {
            say!(self.reading.language, "{year}年", "{from} to {to}")
        } else if (from, to) == (from.first_of_month(), from.last_of_month()) {
            say!(self.reading.language, "{year}年{month}月", "{year}-{month:02}")
        } else {
            say!(self.reading.language, "{from} 至 {to}", "{from} to {to}")
        }
    }

    pub fn bounds_in_words(&self, bounds: Bounds) -> String {
        match bounds {
            Bounds::Exactly(limit) => limit.to_string(),
            Bounds::AtLeast(limit) => say!(self.reading.language, "{limit} 及以上", "at least {limit}"),
            Bounds::AtMost(limit) => say!(self.reading.language, "{limit} 及以下", "at most {limit}"),
            Bounds::Over(limit) => say!(self.reading.language, "大于 {limit}", "over {limit}"),
            Bounds::Under(limit) => say!(self.reading.language, "小于 {limit}", "under {limit}"),
        }
    }
}
