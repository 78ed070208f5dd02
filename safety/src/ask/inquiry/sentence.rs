//! An inquiry's answer in one sentence, with its conditions and its figures.

use itertools::Itertools;
use tailboard_text::say;

use super::column::ColumnKind;
use super::wording::plain_number;
use super::{Figure, Figures, Inquiry, Line, Measure, Ranking, Table};
use crate::ask::percent;

/// The most groups that a sentence names, unless more are asked for.
const MOST_NAMED: usize = 12;

impl Table {
    pub fn sentence(&self, inquiry: &Inquiry, figures: &Figures) -> String {
        let language = self.reading.language;
        let total = self.total_in_words(inquiry, &figures.total);
        let clauses = match (inquiry.ranking, inquiry.threshold) {
            _ if figures.lines.is_empty() && inquiry.threshold.is_none() => vec![total],
            (_, Some(_)) => vec![Some(self.passing(inquiry, figures))],
            (Some(ranking), _) => {
                let unranked = || Some(self.unranked(inquiry, figures));
                vec![self.leading(inquiry, ranking, &figures.lines).or_else(unranked), total]
            }
            _ => vec![total, Some(self.each(inquiry, figures))],
        };
        let mut clauses = clauses.into_iter().flatten().collect_vec();
        clauses.extend(self.difference(inquiry, &figures.lines));
        let body = clauses.join(language.pick("；", "; "));
        self.with_conditions(inquiry, &say!(language, "{body}。", "{body}."))
    }

    /// A sentence after the conditions under which it holds.
    pub fn with_conditions(&self, inquiry: &Inquiry, sentence: &str) -> String {
        let language = self.reading.language;
        match inquiry.filters.iter().map(|filter| self.filter_in_words(filter)).join(language.pick("，", ", ")) {
            conditions if conditions.is_empty() => sentence.to_owned(),
            conditions => say!(language, "{conditions}：{sentence}", "{conditions}: {sentence}"),
        }
    }

    /// None for the rate of several alternatives together, which is not worked out.
    fn total_in_words(&self, inquiry: &Inquiry, total: &Figure) -> Option<String> {
        let (subject, measure) = (self.subject_in_words(), self.measure_in_words(&inquiry.measure));
        let part =
            inquiry.part.iter().map(|filter| self.filter_in_words(filter)).join(self.reading.language.pick("、", ", "));
        let (figure, records) = (self.figure_in_words(&inquiry.measure, total), self.records_in_words(total.records));
        Some(match (&inquiry.measure, total.whole) {
            (Measure::Rate, _) if total.rate.is_none() => return None,
            (Measure::Count | Measure::List, None) => {
                say!(self.reading.language, "共有{subject} {figure}", "{figure} {subject} in all")
            }
            (Measure::Count | Measure::List, _) => {
                say!(self.reading.language, "{part}的{subject} {figure}", "{subject} where {part}: {figure}")
            }
            (Measure::Rate, _) => format!("{measure} {figure}"),
            (_, None) => {
                say!(
                    self.reading.language,
                    "{measure} {figure}（{subject} {records}）",
                    "{measure} {figure} ({records} {subject})"
                )
            }
            _ => say!(self.reading.language, "{part}的{measure} {figure}", "{measure} where {part}: {figure}"),
        })
    }

    pub fn figure_in_words(&self, measure: &Measure, figure: &Figure) -> String {
        let Some(value) = figure.value else { return say!(self.reading.language, "无数据", "no data") };
        let amount = |number: f64| match measure {
            Measure::Count | Measure::List => self.records_in_words(number),
            _ => plain_number(number),
        };
        match (figure.rate, figure.whole.zip(figure.score())) {
            (Some(rate), _) => {
                let small = if rate.small {
                    say!(self.reading.language, "，样本小", ", small sample")
                } else {
                    String::new()
                };
                let [value, low, high] = [rate.value, rate.low, rate.high].map(percent);
                let (count, inspections) = (rate.count, rate.inspections);
                say!(
                    self.reading.language,
                    "{value}（{count}/{inspections}，95% 区间 {low}–{high}{small}）",
                    "{value} ({count}/{inspections}, 95% interval {low}–{high}{small})"
                )
            }
            (_, Some((whole, share))) => {
                let (value, whole, share) = (amount(value), amount(whole), percent(share));
                say!(self.reading.language, "{value}，在 {whole}中占 {share}", "{value} of {whole}, {share}")
            }
            _ => amount(value),
        }
    }

    fn lines_in_words<'l>(&self, measure: &Measure, lines: impl IntoIterator<Item = &'l Line>) -> String {
        let one = |Line { name, figure, .. }: &Line| {
            let figure = self.figure_in_words(measure, figure);
            say!(self.reading.language, "{name}（{figure}）", "{name} ({figure})")
        };
        lines.into_iter().map(one).join(self.reading.language.pick("、", ", "))
    }

    /// What the groups are ranked by.
    fn criterion(&self, inquiry: &Inquiry) -> String {
        let measure = self.measure_in_words(&inquiry.measure);
        if inquiry.part.is_empty() { measure } else { say!(self.reading.language, "占比", "share") }
    }

    fn group_label(&self, inquiry: &Inquiry) -> String {
        inquiry.group_by.as_deref().map_or_else(|| say!(self.reading.language, "一方", "side"), |name| self.label(name))
    }

    /// The first places, with any that tie with the last of them. Of alternatives, every one is named.
    fn leading(&self, inquiry: &Inquiry, ranking: Ranking, lines: &[Line]) -> Option<String> {
        let ranked = lines.iter().filter(|line| line.is_ranked()).collect_vec();
        let (criterion, group) = (self.criterion(inquiry), self.group_label(inquiry));
        let compares = inquiry.filters.iter().any(|it| !it.negated && it.any_of.len() > 1) && ranked.len() <= 2;
        let places = ranking.places.filter(|_| !compares).unwrap_or(MOST_NAMED).max(1);
        let last = ranked.get(places - 1).or(ranked.last())?.figure.score();
        let tied = ranked.iter().skip(places).take_while(|line| line.figure.score() == last).count();
        // Having no record at all is one answer to "who has the fewest", and having the fewest records another.
        let with_records = usize::from(ranking.lowest_first && last == Some(0.0));
        let shown = (places + tied + with_records).min(places.max(MOST_NAMED));
        let mut named = self.lines_in_words(&inquiry.measure, ranked.iter().take(shown).copied());
        named += if ranked.len() > shown && (ranking.places.is_none() || places + tied > shown) { "…" } else { "" };
        let is_one_place = places == 1 && with_records == 0;
        Some(match (is_one_place, ranking.lowest_first) {
            (true, false) => {
                say!(
                    self.reading.language,
                    "{criterion}最高的{group}是{named}",
                    "the {group} with the highest {criterion} is {named}"
                )
            }
            (true, true) => {
                say!(
                    self.reading.language,
                    "{criterion}最低的{group}是{named}",
                    "the {group} with the lowest {criterion} is {named}"
                )
            }
            (false, false) => {
                say!(
                    self.reading.language,
                    "按{criterion}从高到低依次是{named}",
                    "by {criterion}, highest first: {named}"
                )
            }
            (false, true) => say!(
                self.reading.language,
                "按{criterion}从低到高依次是{named}",
                "by {criterion}, lowest first: {named}"
            ),
        })
    }

    fn unranked(&self, inquiry: &Inquiry, figures: &Figures) -> String {
        let each = self.each(inquiry, figures);
        if inquiry.measure != Measure::Rate {
            return each;
        }
        say!(self.reading.language, "检查次数太少，排不出名次；{each}", "the inspections are too few to rank; {each}")
    }

    fn passing(&self, inquiry: &Inquiry, figures: &Figures) -> String {
        let (criterion, group, count) = (self.criterion(inquiry), self.group_label(inquiry), figures.lines.len());
        let bounds = inquiry.threshold.map(|bounds| self.bounds_in_words(bounds)).unwrap_or_default();
        let head = say!(
            self.reading.language,
            "{criterion}为 {bounds} 的{group}有 {count} 个",
            "by {group}, {count} have a {criterion} of {bounds}"
        );
        if count == 0 {
            head
        } else {
            head + self.reading.language.pick("：", ": ") + &self.first_lines(inquiry, figures)
        }
    }

    fn first_lines(&self, inquiry: &Inquiry, figures: &Figures) -> String {
        let more = if figures.lines.len() > MOST_NAMED { "…" } else { "" };
        self.lines_in_words(&inquiry.measure, figures.lines.iter().take(MOST_NAMED)) + more
    }

    fn each(&self, inquiry: &Inquiry, figures: &Figures) -> String {
        let (lines, group, count) = (self.first_lines(inquiry, figures), self.group_label(inquiry), figures.groups);
        let Some(column) = inquiry.group_by.as_deref().and_then(|name| self.column(name).ok()) else {
            return say!(self.reading.language, "分别是{lines}", "{lines}");
        };
        let adds_up = matches!(inquiry.measure, Measure::Count | Measure::Sum(_)) && column.kind != ColumnKind::Links;
        if !adds_up || !inquiry.part.is_empty() || !inquiry.sides().is_empty() || count < 2 {
            return say!(self.reading.language, "按{group}分别是{lines}", "by {group}: {lines}");
        }
        let sum: f64 = figures.lines.iter().filter(|line| !line.is_blank).filter_map(|line| line.figure.value).sum();
        let mean = plain_number(sum / count as f64);
        say!(
            self.reading.language,
            "有记录的{group} {count} 个，平均 {mean}，分别是{lines}",
            "by {group}, {count} groups with a mean of {mean}: {lines}"
        )
    }

    /// How far apart two alternatives are, where both are amounts.
    fn difference(&self, inquiry: &Inquiry, lines: &[Line]) -> Option<String> {
        let [first, second] = lines else { return None };
        let is_amount = matches!(inquiry.measure, Measure::Count | Measure::Sum(_)) && inquiry.part.is_empty();
        let is_named = inquiry.filters.iter().any(|filter| !filter.negated && filter.any_of.len() == 2);
        let gap = first.figure.value? - second.figure.value?;
        let (larger, gap) = (if gap > 0.0 { &first.name } else { &second.name }, plain_number(gap.abs()));
        (is_amount && is_named && gap != "0")
            .then(|| say!(self.reading.language, "{larger}多 {gap}", "{larger} has {gap} more"))
    }
}
