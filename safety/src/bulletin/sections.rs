//! The bulletin's sections in words and tables.

use itertools::Itertools;
use jiff::ToSpan;
use tailboard_text::say;

use super::{Bulletin, Month, Section, Topic};
use crate::Result;
use crate::ask::inquiry::{Column, Figures, Filter, Measure, plain_number, role};
use crate::ask::percent;
use crate::profile::{self, BehaviourShare, Comparison, ProfileFilter, Rate};

/// The most records that a section describes one by one.
const MOST_RECORDS: usize = 500;
const MOST_UNITS: usize = 30;
const MOST_BEHAVIOURS: usize = 8;
const MOST_COLUMNS: usize = 13;
/// If more bureaus than this tie for the most serious violations, none stands out.
const MOST_TIED: usize = 2;

impl Section {
    fn new(topic: Topic, heading: String, paragraphs: Vec<String>) -> Self {
        Self { topic, heading, paragraphs, rows: Vec::new(), widths: Vec::new(), chart: None }
    }

    /// With a chart of the first of these values, unless there is only one.
    fn charting(self, title: String, values: impl Iterator<Item = (String, f64)>) -> Self {
        let values = values.take(MOST_COLUMNS).collect_vec();
        Self { chart: (values.len() > 1).then_some((title, values)), ..self }
    }

    /// With a table of these columns, each a heading, a width and its cells. A column with no text is left out.
    fn with(self, mut columns: Vec<(String, usize, Vec<String>)>) -> Self {
        columns.retain(|(.., cells)| cells.iter().any(|cell| !cell.is_empty()));
        let Some((.., first)) = columns.first() else { return self };
        let header = columns.iter().map(|(heading, ..)| heading.clone()).collect();
        let rows = (0..first.len()).map(|at| columns.iter().map(|(.., cells)| cells[at].clone()).collect());
        let rows = [header].into_iter().chain(rows).collect();
        Self { rows, widths: columns.iter().map(|(_, width, _)| *width).collect(), ..self }
    }
}

fn rate_in_words(rate: Option<Rate>) -> String {
    rate.map(|rate| format!("{} ({}/{})", percent(rate.value), rate.count, rate.inspections)).unwrap_or_default()
}

fn value_of(figures: &Figures, name: &str) -> f64 {
    figures.lines.iter().find(|line| line.name == name).and_then(|line| line.figure.value).unwrap_or(0.0)
}

impl Month<'_> {
    pub(super) fn title(&self) -> String {
        let (year, month, bureau) = (self.first.year(), self.first.month(), self.bureau.as_deref().unwrap_or_default());
        say!(
            self.reading.language,
            "{bureau}{year}年{month}月反违章通报",
            "{bureau} Violation bulletin, {year}-{month:02}"
        )
        .trim()
        .to_owned()
    }

    pub(super) fn sections(&self, bulletin: &Bulletin) -> Result<Vec<Section>> {
        let heading = say!(self.reading.language, "各单位情况", "Bureaus");
        let bureaus = self.units(Topic::Bureaus, heading, role::BUREAU, None)?;
        let heading = say!(self.reading.language, "外包单位情况", "Contractors");
        let contractors = match self.table.outside()? {
            Some(outside) => self.units(Topic::Contractors, heading, role::UNIT, Some(outside))?,
            None => None,
        };
        let over_limit = bureaus.iter().chain(&contractors).flat_map(|(_, over)| over.clone()).collect_vec();
        let sections = [
            Some(self.overview(bulletin)),
            Some(self.trend(bulletin)),
            bureaus.map(|(section, _)| section),
            Some(self.serious_violations(bulletin)?),
            contractors.map(|(section, _)| section),
            Some(self.repeated(bulletin)?),
            Some(self.overdue_items(bulletin)?),
            Some(self.accidents(bulletin)),
            Some(self.outlook(bulletin, &over_limit)?),
        ];
        Ok(sections.into_iter().flatten().collect())
    }

    fn overview(&self, bulletin: &Bulletin) -> Section {
        let (scope, count) = (&bulletin.profile.scope, bulletin.violations);
        let mut clauses =
            vec![say!(self.reading.language, "本月查处违章 {count} 条", "{count} violations were found this month")];
        clauses.extend(
            bulletin
                .serious
                .map(|serious| say!(self.reading.language, "其中严重违章 {serious} 条", "{serious} of them serious")),
        );
        let points = bulletin.points.map(plain_number);
        clauses.extend(
            points.map(|points| say!(self.reading.language, "共记 {points} 分", "with {points} points in all")),
        );
        let against = [
            (say!(self.reading.language, "上月", "the month before"), bulletin.month_before),
            (say!(self.reading.language, "去年同月", "the same month last year"), bulletin.year_before),
        ];
        let change = |(when, then): (String, Option<usize>)| match then.map(|then| (then, count.abs_diff(then))) {
            None => {
                say!(self.reading.language, "台账没有{when}的记录，无法比较。", " The ledger has nothing of {when}.")
            }
            Some((_, 0)) => say!(self.reading.language, "与{when}持平。", " That is as many as {when}."),
            Some((then, gap)) if count > then => {
                say!(
                    self.reading.language,
                    "比{when}（{then} 条）多 {gap} 条。",
                    " That is {gap} more than {when} ({then})."
                )
            }
            Some((then, gap)) => {
                say!(
                    self.reading.language,
                    "比{when}（{then} 条）少 {gap} 条。",
                    " That is {gap} fewer than {when} ({then})."
                )
            }
        };
        let (comma, stop) = (self.reading.language.pick("，", ", "), self.reading.language.pick("。", "."));
        let counts = clauses.join(comma) + stop + &against.map(change).concat();
        let mut paragraphs = vec![counts + &self.rate_against_last_month(bulletin) + &self.basis()];
        for spread in bulletin.profile.findings.iter().filter(|spread| spread.name != "code" && count > 0) {
            let (label, shares) =
                (&spread.label, spread.shares.iter().map(|it| format!("{} {}", it.label, it.count)).join(comma));
            paragraphs.push(say!(self.reading.language, "按{label}：{shares}。", "By {label}: {shares}."));
        }
        match scope.rate {
            Some(_) => paragraphs.extend(scope.notes.clone()),
            None => paragraphs.push(say!(
                self.reading.language,
                "本月的检查次数未知，以上只是条数：检查得多，查出的也多。",
                "This month's inspections are not known, so these are counts: more inspections find more."
            )),
        }
        if scope.sample {
            paragraphs.push(say!(
                self.reading.language,
                "含示例数据，不是真实记录。",
                "This rests on sample data, not on real records."
            ));
        }
        Section::new(Topic::Overview, say!(self.reading.language, "总体情况", "Overview"), paragraphs)
    }

    /// Empty if the month's inspections are not known.
    fn rate_against_last_month(&self, bulletin: &Bulletin) -> String {
        let (language, Comparison { first, second, verdict, .. }) = (self.reading.language, &bulletin.comparison);
        let (now, before, verdict) = (rate_in_words(first.rate), rate_in_words(second.rate), verdict.label(language));
        match (first.rate, second.rate) {
            (None, _) => String::new(),
            (Some(_), None) => say!(language, "违章率 {now}。", " The rate was {now}."),
            (Some(_), Some(_)) => say!(
                language,
                "违章率 {now}，与上月的 {before} 相比：{verdict}。",
                " The rate was {now}, beside {before} the month before: {verdict}."
            ),
        }
    }

    /// What whoever signs must know of the counts: that the month is not over, and that a catalogue filled the gaps.
    fn basis(&self) -> String {
        let (language, today) = (self.reading.language, self.reading.workspace.today());
        let mut basis = String::new();
        if today <= self.first.last_of_month() {
            basis +=
                &say!(language, "本月尚未结束，数据截至 {today}。", " The month is not over: this is as of {today}.");
        }
        if self.reading.ontology.typical_violations.iter().any(|typical| typical.listed) {
            basis += language.pick(
                "台账未填的级别和记分，按违章代码或描述对照违章目录得出。",
                " Where the ledger gives no class or points, they are the catalogue's, found by code or by wording.",
            );
        }
        basis
    }

    fn trend(&self, bulletin: &Bulletin) -> Section {
        let months = &bulletin.trend.months;
        let counts = months.iter().map(|month| month.count).collect_vec();
        let rises = months.iter().filter(|month| month.rise).map(|month| &month.month).join(", ");
        let text = (!rises.is_empty()).then(|| {
            say!(self.reading.language, "{rises} 的上升超出了随机波动。", "The rise in {rises} is beyond noise.")
        });
        let section =
            Section::new(Topic::Trend, say!(self.reading.language, "逐月变化", "Month by month"), Vec::from_iter(text));
        let values = months.iter().map(|month| (month.month.clone(), month.count as f64));
        section.charting(say!(self.reading.language, "各月违章条数", "Violations by month"), values).with(vec![
            (say!(self.reading.language, "月份", "Month"), 2, months.iter().map(|month| month.month.clone()).collect()),
            (say!(self.reading.language, "违章", "Violations"), 2, counts.iter().map(usize::to_string).collect()),
            (
                say!(self.reading.language, "违章率", "Rate"),
                3,
                months.iter().map(|month| rate_in_words(month.rate)).collect(),
            ),
        ])
    }

    /// Each bureau or contractor that has a violation this year, and the names of those whose points reach the limit.
    fn units(
        &self,
        topic: Topic,
        heading: String,
        column: &str,
        only: Option<Filter>,
    ) -> Result<Option<(Section, Vec<String>)>> {
        let Some(grouped) = self.table.with_role(column) else { return Ok(None) };
        let limit = self.table.points_limit(column);
        let by_unit = |measure: Measure, filters: Vec<Filter>| {
            self.figures(measure, filters.into_iter().chain(only.clone()).collect(), Some(&grouped.name))
        };
        let (month, year) = (vec![self.since(self.first)], vec![self.since(self.first.first_of_year())]);
        let (counts, of_year) = (by_unit(Measure::Count, month.clone())?, by_unit(Measure::Count, year.clone())?);
        let serious = self.serious().map(|filters| by_unit(Measure::Count, filters)).transpose()?;
        let points = self.points().map(|sum| by_unit(sum, month)).transpose()?;
        let year_points = self.points().map(|sum| by_unit(sum, year)).transpose()?;

        let names = counts.lines.iter().chain(&of_year.lines).map(|line| line.name.as_str()).unique().collect_vec();
        let reaches =
            |name: &&str| year_points.as_ref().zip(limit).is_some_and(|(it, limit)| value_of(it, name) >= limit);
        let over = names.iter().copied().filter(reaches).map(str::to_owned).collect_vec();
        let mut paragraphs = Vec::new();
        if let Some(limit) = limit.filter(|_| year_points.is_some()) {
            let over = if over.is_empty() {
                say!(self.reading.language, "无", "none")
            } else {
                over.join(self.reading.language.pick("、", ", "))
            };
            paragraphs.push(say!(
                self.reading.language,
                "本年累计记分达到 {limit} 分的：{over}。",
                "At {limit} points or more this year: {over}."
            ));
        }
        paragraphs.extend(self.left_out(names.len(), MOST_UNITS));
        let names = &names[..names.len().min(MOST_UNITS)];
        let cells = |figures: Option<&Figures>| {
            names.iter().map(|name| figures.map(|it| plain_number(value_of(it, name))).unwrap_or_default()).collect()
        };
        let shares =
            profile::breakdown(self.reading, &self.filter(self.first), column, usize::MAX)?.distribution.shares;
        let rate = |name: &&str| rate_in_words(shares.iter().find(|share| share.label == *name).and_then(|it| it.rate));
        let values = counts.lines.iter().map(|line| (line.name.clone(), line.figure.records as f64));
        let title = say!(self.reading.language, "本月违章条数", "Violations this month");
        let section = Section::new(topic, heading, paragraphs).charting(title, values).with(vec![
            (say!(self.reading.language, "单位", "Unit"), 6, names.iter().map(|name| name.to_string()).collect()),
            (say!(self.reading.language, "违章", "Violations"), 2, cells(Some(&counts))),
            (say!(self.reading.language, "严重", "Serious"), 2, cells(serious.as_ref())),
            (say!(self.reading.language, "违章率", "Rate"), 4, names.iter().map(rate).collect()),
            (say!(self.reading.language, "记分", "Points"), 2, cells(points.as_ref())),
            (say!(self.reading.language, "本年违章", "This year"), 3, cells(Some(&of_year))),
            (say!(self.reading.language, "本年记分", "Year's points"), 3, cells(year_points.as_ref())),
        ]);
        Ok((!names.is_empty()).then_some((section, over)))
    }

    fn left_out(&self, total: usize, shown: usize) -> Option<String> {
        (total > shown).then(|| {
            say!(
                self.reading.language,
                "共 {total} 项，下表列出前 {shown} 项。",
                "The first {shown} of {total} are listed."
            )
        })
    }

    /// A table of the records that pass each list of filters in turn, the oldest first, with those of these columns that
    /// the ledger has.
    fn listing(
        &self,
        mut section: Section,
        groups: Vec<Vec<Filter>>,
        total: usize,
        roles: &[(&str, usize)],
    ) -> Result<Section> {
        let known = roles.iter().filter_map(|&(role, width)| Some((self.table.with_role(role)?, width)));
        let (columns, widths): (Vec<&Column>, Vec<usize>) = known.unzip();
        let mut rows = Vec::new();
        for filters in groups {
            let room = total.min(MOST_RECORDS).saturating_sub(rows.len());
            if room > 0 {
                rows.extend(self.table.list(&self.within(filters)?, &columns, true, room)?.1);
            }
        }
        let column = |(at, (column, width)): (usize, (&&Column, usize))| {
            let cells = rows.iter().map(|row| row[at + 1].clone().unwrap_or_default()).collect();
            (self.table.label(&column.name), width, cells)
        };
        section.paragraphs.extend(self.left_out(total, MOST_RECORDS));
        Ok(section.with(columns.iter().zip(widths).enumerate().map(column).collect()))
    }

    fn serious_violations(&self, bulletin: &Bulletin) -> Result<Section> {
        let section = |text| {
            Section::new(Topic::Serious, say!(self.reading.language, "严重违章", "Serious violations"), vec![text])
        };
        let Some(count) = bulletin.serious else {
            return Ok(section(say!(
                self.reading.language,
                "台账没有可识别的违章级别，无法列出。",
                "The ledger gives no known severity, so none can be listed."
            )));
        };
        let columns = [
            (role::DATE, 5),
            (role::BUREAU, 5),
            (role::UNIT, 6),
            (role::WORK, 5),
            (role::TEXT, 10),
            (role::SEVERITY, 6),
        ];
        self.listing(
            section(say!(self.reading.language, "本月严重违章 {count} 条。", "There were {count} this month.")),
            self.serious_by_class(),
            count,
            &columns,
        )
    }

    fn count_before(&self, found: &BehaviourShare) -> Result<usize> {
        let before = self.filter(self.first.saturating_sub(1.month()));
        let filter = ProfileFilter { behaviour: found.filter.behaviour.clone(), ..before };
        Ok(profile::scope(self.reading, &filter)?.violations)
    }

    fn repeated(&self, bulletin: &Bulletin) -> Result<Section> {
        let repeated = bulletin.profile.behaviours.iter().filter(|found| found.behaviour.count > 1);
        let repeated = repeated.take(MOST_BEHAVIOURS).collect_vec();
        let (mut before, mut repeaters) = (Vec::new(), Vec::new());
        for found in &repeated {
            let count = bulletin.month_before.map(|_| self.count_before(found)).transpose()?;
            before.push(count.map(|count| count.to_string()).unwrap_or_default());
            let bureaus =
                profile::breakdown(self.reading, &found.filter, role::BUREAU, usize::MAX)?.distribution.shares;
            let twice = bureaus.iter().filter(|share| share.count > 1 && share.value.is_some());
            repeaters.push(
                twice
                    .map(|share| format!("{} {}", share.label, share.count))
                    .join(self.reading.language.pick("，", ", ")),
            );
        }
        let none = repeated.is_empty().then(|| {
            say!(self.reading.language, "本月没有重复出现的违章行为。", "No behaviour was found twice this month.")
        });
        Ok(Section::new(
            Topic::Repeated,
            say!(self.reading.language, "重复出现的违章", "Repeated behaviours"),
            Vec::from_iter(none),
        )
        .with(vec![
            (
                say!(self.reading.language, "违章行为", "Behaviour"),
                7,
                repeated.iter().map(|found| found.behaviour.label.clone()).collect(),
            ),
            (
                say!(self.reading.language, "本月", "This month"),
                2,
                repeated.iter().map(|found| found.behaviour.count.to_string()).collect(),
            ),
            (say!(self.reading.language, "上月", "Month before"), 2, before),
            (say!(self.reading.language, "出现两次及以上的单位", "Twice or more in"), 7, repeaters),
        ]))
    }

    fn overdue_items(&self, bulletin: &Bulletin) -> Result<Section> {
        let section =
            |text| Section::new(Topic::Overdue, say!(self.reading.language, "整改情况", "Rectification"), vec![text]);
        let today = self.reading.workspace.today();
        match (bulletin.open, self.overdue()?.zip(bulletin.overdue)) {
            (Some(open), Some((filters, overdue))) => {
                let text = say!(
                    self.reading.language,
                    "本月及以前查出的违章中，截至 {today} 尚未整改 {open} 条，其中到本月底已超期 {overdue} 条。",
                    "Of the violations found up to this month, {open} are still open on {today}, and {overdue} of those were overdue by its end."
                );
                let columns =
                    [(role::DATE, 5), (role::BUREAU, 5), (role::UNIT, 9), (role::TEXT, 11), (role::DEADLINE, 5)];
                self.listing(section(text), vec![filters], overdue, &columns)
            }
            (Some(open), None) => Ok(section(say!(
                self.reading.language,
                "本月及以前查出的违章中，截至 {today} 尚未整改 {open} 条。台账没有整改期限，无法判断是否超期。",
                "Of the violations found up to this month, {open} are still open on {today}. The ledger has no deadlines."
            ))),
            _ => Ok(section(say!(
                self.reading.language,
                "台账没有记录整改情况。",
                "The ledger does not record rectification."
            ))),
        }
    }

    fn accidents(&self, bulletin: &Bulletin) -> Section {
        let lines = bulletin.accidents.iter().map(|accident| format!("{} {}", accident.caption, accident.label));
        let none = say!(self.reading.language, "本月没有事故记录。", "No accident is on record for this month.");
        let paragraphs = if bulletin.accidents.is_empty() { vec![none] } else { lines.collect() };
        Section::new(Topic::Accidents, say!(self.reading.language, "事故", "Accidents"), paragraphs)
    }

    /// The commonest behaviours with their controls, then the units at their limit and what is overdue.
    fn outlook(&self, bulletin: &Bulletin, over_limit: &[String]) -> Result<Section> {
        let mut items = Vec::new();
        for found in bulletin.profile.behaviours.iter().take(3) {
            let (name, count) = (&found.behaviour.label, found.behaviour.count);
            let control = found.behaviour.typical.as_ref().map_or("", |typical| &typical.control);
            items.push(say!(
                self.reading.language,
                "{name}（本月 {count} 条）。{control}",
                "{name} ({count} this month). {control}"
            ));
        }
        if let Some((filters, bureau)) = self.serious().zip(self.table.with_role(role::BUREAU)) {
            let lines = self.figures(Measure::Count, filters, Some(&bureau.name))?.lines;
            let most = lines.iter().filter(|line| !line.is_blank).max_set_by_key(|line| line.figure.records);
            if let Some(count) = most.first().map(|line| line.figure.records).filter(|_| most.len() <= MOST_TIED) {
                let names = most.iter().map(|line| &line.name).join(self.reading.language.pick("、", ", "));
                items.push(say!(
                    self.reading.language,
                    "加强对{names}的督查：本月严重违章最多（{count} 条）。",
                    "Inspect {names}, with the most serious violations this month ({count})."
                ));
            }
        }
        if !over_limit.is_empty() {
            let names = over_limit.join(self.reading.language.pick("、", ", "));
            items.push(say!(
                self.reading.language,
                "按规定处理记分已达限值的单位：{names}。",
                "Act on the units whose points have reached the limit: {names}."
            ));
        }
        if let Some(overdue) = bulletin.overdue.filter(|overdue| *overdue > 0) {
            items.push(say!(
                self.reading.language,
                "督办 {overdue} 条超期未整改的违章。",
                "Close the {overdue} overdue violations."
            ));
        }
        if items.is_empty() {
            items.push(say!(
                self.reading.language,
                "本月没有违章记录。没有记录不等于没有风险。",
                "No violation is on record this month. That is not the same as no risk."
            ));
        }
        let numbered = items.iter().zip(1..).map(|(item, number)| format!("{number}. {}", item.trim_end())).collect();
        Ok(Section::new(Topic::Outlook, say!(self.reading.language, "下月重点", "To watch next month"), numbered))
    }
}
