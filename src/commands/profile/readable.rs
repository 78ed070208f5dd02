//! Profiles as tables and bars.

use tailboard_safety::profile::{
    BehaviourMatch, BehaviourRanking, BehaviourShare, Breakdown, Comparison, Contributions, Distribution, Gaps,
    KeyTerm, PeopleCount, Profile, ProfileRecords, ProfileScope, Rate, Share, Trend, Violators,
};
use tailboard_text::Language;

use crate::output::{shortened, table};

const BAR_WIDTH: f64 = 16.0;
/// The whole profile shows the latest months, and every earlier one with a rise.
const MONTHS: usize = 24;
const QUOTE_CHARS: usize = 36;

pub struct Page {
    language: Language,
    parts: Vec<String>,
}

fn percent(part: f64) -> String {
    format!("{:.1}%", 100.0 * part)
}

fn bar(value: f64, longest: f64) -> String {
    "█".repeat(if value > 0.0 { (BAR_WIDTH * value / longest).ceil() as usize } else { 0 })
}

impl Page {
    pub fn new(language: Language) -> Self {
        Self { language, parts: Vec::new() }
    }

    pub fn profile(mut self, profile: &Profile) -> String {
        self.scope(&profile.scope);
        if profile.scope.records > 0 {
            let has_bureaus = profile.bureaus.shares.iter().any(|share| share.value.is_some());
            let distributions = Some(&profile.bureaus)
                .filter(|_| has_bureaus)
                .into_iter()
                .chain(&profile.factors)
                .chain(&profile.findings);
            distributions.for_each(|distribution| self.distribution(distribution));
            self.contributions(&profile.contributions);
            self.behaviours(self.say("典型违章", "Typical violations"), &profile.behaviours);
            self.terms(self.say("关键术语（TF-IDF）：", "Key terms (TF-IDF): "), &profile.key_terms);
            if let Some(company) = &profile.company {
                self.behaviours(self.say("全公司的典型违章", "The whole company's"), &company.behaviours);
                self.terms(
                    self.say("明显多于其他单位的术语：", "Terms clearly commoner here: "),
                    &company.distinctive_terms,
                );
            }
            profile.violators.iter().for_each(|violators| self.violators(violators));
            self.trend(&profile.trend);
            self.gaps(&profile.gaps);
        }
        self.finish()
    }

    pub fn ranking(mut self, ranking: &BehaviourRanking) -> String {
        self.scope(&ranking.scope);
        self.behaviours(self.say("典型违章", "Typical violations"), &ranking.behaviours);
        self.finish()
    }

    pub fn breakdown(mut self, breakdown: &Breakdown) -> String {
        self.scope(&breakdown.scope);
        self.distribution(&breakdown.distribution);
        self.finish()
    }

    pub fn comparison(mut self, comparison: &Comparison) -> String {
        self.parts.push(comparison.summary.clone());
        self.scope(&comparison.first);
        self.scope(&comparison.second);
        let side = |share: &Share| {
            share.rate.map_or(share.count.to_string(), |rate| {
                format!("{} ({}/{})", percent(rate.value), rate.count, rate.inspections)
            })
        };
        let rows = comparison.strata.iter().map(|stratum| {
            let difference = stratum.difference.map(|found| {
                format!("{:+.1} [{:+.1}, {:+.1}]", 100.0 * found.value, 100.0 * found.low, 100.0 * found.high)
            });
            vec![
                stratum.label.clone(),
                side(&stratum.first),
                side(&stratum.second),
                difference.unwrap_or_default(),
                stratum.verdict.label(self.language).into(),
            ]
        });
        let (rows, [first, second]) = (rows.collect(), comparison.names());
        let within = comparison.within.as_deref().unwrap_or_default();
        self.table(&[within, &first, &second, self.say("差（百分点）", "difference (points)"), ""], rows);
        self.finish()
    }

    pub fn records(mut self, found: &ProfileRecords) -> String {
        self.scope(&found.scope);
        let rows = found.records.iter().map(|record| {
            let severity = record
                .attributes
                .iter()
                .find(|attribute| attribute.name == "severity")
                .map(|found| found.value.clone());
            let id = record.id.rsplit('/').next().unwrap_or_default().to_owned();
            [
                record.date.clone(),
                record.bureau.clone(),
                record.unit.clone(),
                severity,
                Some(shortened(&record.text, 60)),
                Some(id),
            ]
            .map(Option::unwrap_or_default)
            .into()
        });
        self.table(
            &self.header("日期|供电局|单位|级别|描述|记录", "date|bureau|unit|severity|description|record"),
            rows.collect(),
        );
        if found.records.len() < found.total {
            self.parts.push(format!("{} / {} (--skip, --limit)", found.records.len(), found.total));
        }
        self.finish()
    }

    pub fn matches(mut self, matches: &[BehaviourMatch]) -> String {
        for found in matches {
            self.parts.push(match found.typical.as_ref().zip(found.score) {
                Some((typical, score)) => {
                    let causes = typical.causes.iter().map(|cause| format!("\n  {} {}", cause.code, cause.label));
                    format!(
                        "{} {} ({score:.2})\n  {}{}",
                        typical.code,
                        found.label,
                        typical.control,
                        String::from_iter(causes)
                    )
                }
                None => found.label.clone(),
            });
        }
        if matches.is_empty() {
            self.say("未读出违章行为。", "No behaviour was found.").into()
        } else {
            self.finish()
        }
    }

    fn finish(self) -> String {
        self.parts.join("\n\n")
    }

    fn say(&self, chinese: &'static str, english: &'static str) -> &'static str {
        self.language.pick(chinese, english)
    }

    fn header(&self, chinese: &'static str, english: &'static str) -> Vec<&'static str> {
        self.say(chinese, english).split('|').collect()
    }

    /// Leaves out the columns that no row fills, and the table if it has no row.
    fn table(&mut self, header: &[&str], rows: Vec<Vec<String>>) {
        let filled: Vec<usize> = (0..header.len()).filter(|&at| rows.iter().any(|row| !row[at].is_empty())).collect();
        if !rows.is_empty() {
            let header: Vec<_> = filled.iter().map(|&at| header[at]).collect();
            self.parts.push(table(&header, rows.iter().map(|row| filled.iter().map(|&at| row[at].clone()))));
        }
    }

    fn rate(&self, rate: Option<Rate>) -> [String; 3] {
        let Some(rate) = rate else { return Default::default() };
        let small = if rate.small { self.say(" 小样本", " small sample") } else { "" };
        let interval = format!("{}–{}{small}", percent(rate.low), percent(rate.high));
        [percent(rate.value), format!("{}/{}", rate.count, rate.inspections), interval]
    }

    fn scope(&mut self, scope: &ProfileScope) {
        let period = scope
            .from
            .as_ref()
            .or(scope.to.as_ref())
            .map(|_| [&scope.from, &scope.to].map(|date| date.as_deref().unwrap_or("…")).join(" ~ "));
        let sample = scope.sample.then(|| self.say("【示例数据】", "[sample data]").to_owned());
        let heading: Vec<_> = sample.into_iter().chain(scope.conditions.clone()).chain(period).collect();
        let (ProfileScope { records, violations, undated, .. }, [rate, of, interval]) = (scope, self.rate(scope.rate));
        let lines = [
            (!heading.is_empty(), heading.join("  "), heading.join("  ")),
            (
                true,
                format!("{records} 条记录，{violations} 条违章"),
                format!("{records} records, {violations} violations"),
            ),
            (*undated > 0, format!("{undated} 条没有日期"), format!("{undated} undated")),
            (
                scope.rate.is_some(),
                format!("违章率 {rate}（{of}，95% 区间 {interval}）"),
                format!("Rate {rate} ({of}, 95% interval {interval})"),
            ),
        ];
        let shown =
            lines.iter().filter(|(shown, ..)| *shown).map(|(_, chinese, english)| self.language.pick(chinese, english));
        self.parts.push(shown.chain(scope.notes.iter().map(String::as_str)).collect::<Vec<_>>().join("\n"));
    }

    /// The bars show rates where there are any, and otherwise shares.
    fn distribution(&mut self, distribution: &Distribution) {
        let has_rates = distribution.shares.iter().any(|share| share.rate.is_some());
        let length = |share: &Share| {
            if has_rates { share.rate.filter(|rate| !rate.small).map_or(0.0, |rate| rate.value) } else { share.share }
        };
        let longest = distribution.shares.iter().map(length).fold(0.0, f64::max);
        let row = |share: &Share| {
            let ([rate, of, interval], rank) =
                (self.rate(share.rate), share.rank.map(|rank| rank.to_string()).unwrap_or_default());
            vec![
                shortened(&share.label, QUOTE_CHARS),
                share.count.to_string(),
                percent(share.share),
                rate,
                bar(length(share), longest),
                of,
                interval,
                rank,
            ]
        };
        let mut rows: Vec<_> = distribution.shares.iter().map(row).collect();
        if distribution.others > 0 {
            rows.push(
                [self.say("其他", "others").into(), distribution.others.to_string()]
                    .into_iter()
                    .chain(vec![String::new(); 6])
                    .collect(),
            );
        }
        let mut header = self.header(
            "|违章|占比|违章率||违章/检查|95% 区间|名次",
            "|violations|share|rate||of inspections|95% interval|rank",
        );
        header[0] = &distribution.label;
        self.table(&header, rows);
    }

    fn contributions(&mut self, contributions: &Contributions) {
        let longest = contributions.factors.first().map_or(0.0, |factor| factor.corrected_share);
        let rows = contributions.factors.iter().map(|factor| {
            let chance = if factor.clear { "" } else { self.say("可能是偶然", "may be chance") };
            vec![
                factor.label.clone(),
                percent(factor.corrected_share),
                bar(factor.corrected_share, longest),
                percent(factor.normalised),
                format!("{:.5}", factor.information),
                factor.records.to_string(),
                chance.into(),
            ]
        });
        let rows = rows.collect();
        self.parts.push(contributions.note.clone());
        self.table(
            &self.header(
                "因素|校正后贡献||归一化贡献|互信息|样本|",
                "factor|corrected||normalised|information|records|",
            ),
            rows,
        );
    }

    fn behaviours(&mut self, title: &'static str, behaviours: &[BehaviourShare]) {
        let longest = behaviours.first().map_or(0.0, |found| found.share);
        let rows = behaviours.iter().map(|BehaviourShare { behaviour, share, .. }| {
            let code = behaviour.typical.as_ref().map(|typical| typical.code.clone()).unwrap_or_default();
            let example = behaviour
                .examples
                .first()
                .map(|quote| format!("“{}”", shortened(&quote.text, QUOTE_CHARS)))
                .unwrap_or_default();
            vec![
                behaviour.label.clone(),
                code,
                behaviour.count.to_string(),
                percent(*share),
                bar(*share, longest),
                example,
            ]
        });
        let mut header = self.header("|代码|违章|占比||原文", "|code|violations|share||example");
        header[0] = title;
        self.table(&header, rows.collect());
    }

    fn terms(&mut self, title: &str, terms: &[KeyTerm]) {
        let listed: Vec<_> = terms.iter().map(|term| format!("{} {}", term.label, term.count)).collect();
        self.parts.extend((!listed.is_empty()).then(|| format!("{title}{}", listed.join(self.say("，", ", ")))));
    }

    fn violators(&mut self, violators: &Violators) {
        let hidden = self.say("已隐藏", "hidden");
        let people = |people: Option<usize>| people.map_or(hidden.to_owned(), |people| people.to_string());
        let [habitual, occasional] = [&violators.habitual, &violators.occasional];
        let mut rows = vec![vec![self.say("合计", "all").into(), people(habitual.people), people(occasional.people)]];
        for (field, sides) in [
            (self.say("年龄", "age"), [&habitual.by_age, &occasional.by_age]),
            (self.say("资质", "qualification"), [&habitual.by_qualification, &occasional.by_qualification]),
        ] {
            let is_new = |cell: &&PeopleCount| sides[0].iter().all(|known| known.value != cell.value);
            for cell in sides[0].iter().chain(sides[1].iter().filter(is_new)) {
                let counts = sides.map(|side| {
                    people(side.iter().find(|other| other.value == cell.value).and_then(|found| found.people))
                });
                rows.push([format!("{field} {}", cell.label)].into_iter().chain(counts).collect());
            }
        }
        let unattributed = violators.unattributed;
        let unknown = [
            format!("另有 {unattributed} 条违章没有工号。"),
            format!(" {unattributed} more violations name no identifier."),
        ];
        self.parts.push(
            violators.note.clone() + if unattributed > 0 { self.language.pick(&unknown[0], &unknown[1]) } else { "" },
        );
        self.table(&self.header("违章人员|习惯性|偶发性", "people|habitual|occasional"), rows);
    }

    fn trend(&mut self, trend: &Trend) {
        let first_shown = trend.months.len().saturating_sub(MONTHS);
        let shown: Vec<_> = trend
            .months
            .iter()
            .enumerate()
            .filter(|(at, month)| *at >= first_shown || month.rise)
            .map(|(_, month)| month)
            .collect();
        let lengths: Vec<f64> = shown
            .iter()
            .map(|month| if trend.by_rate { month.rate.map_or(0.0, |rate| rate.value) } else { month.count as f64 })
            .collect();
        let longest = lengths.iter().copied().fold(0.0, f64::max);
        let rise = if trend.by_rate {
            self.say("▲ 违章率上升", "▲ the rate rose")
        } else {
            self.say("▲ 数量上升，也可能是检查增多", "▲ the count rose, as it would with more inspections")
        };
        let rows = shown.iter().zip(lengths).map(|(month, length)| {
            let [rate, of, interval] = self.rate(month.rate);
            vec![
                month.month.clone(),
                month.count.to_string(),
                rate,
                bar(length, longest),
                of,
                interval,
                if month.rise { rise.into() } else { String::new() },
            ]
        });
        let rows = rows.collect();
        self.table(
            &self
                .header("月份|违章|违章率||违章/检查|95% 区间|", "month|violations|rate||of inspections|95% interval|"),
            rows,
        );
    }

    fn gaps(&mut self, gaps: &Gaps) {
        let of_all = |accidents: &[String]| format!("{}/{}", accidents.len(), gaps.accidents);
        let dangerous = gaps.dangerous.iter().map(|found| {
            let causes: Vec<_> = found.causes.iter().map(|cause| cause.label.as_str()).collect();
            vec![
                found.label.clone(),
                found.violations.to_string(),
                of_all(&found.accidents),
                causes.join(self.say("；", "; ")),
            ]
        });
        let rows = dangerous.collect();
        self.table(
            &self.header(
                "常见且致因见于事故的违章|违章|事故|致因",
                "frequent, with causes in accidents|violations|accidents|causes",
            ),
            rows,
        );
        let unrecorded = gaps.unrecorded.iter().map(|found| {
            let look_for = found
                .look_for
                .first()
                .map_or(self.say("（没有对应的典型违章）", "(no typical violation shows it)"), String::as_str);
            vec![format!("{} {}", found.cause.code, found.cause.label), of_all(&found.accidents), look_for.to_owned()]
        });
        let rows = unrecorded.collect();
        self.table(
            &self.header(
                "检查从未记录的事故致因|事故|可查找",
                "accident causes that inspections never record|accidents|look for",
            ),
            rows,
        );
    }
}
