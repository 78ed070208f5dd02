//! The analyses of violations.

use itertools::Itertools;
use serde_json::{Value, json};
use tailboard_text::say;

use super::{Answer, MAX_ROWS, QUOTE, RECORD, percent};
use crate::ask::Bar;
use crate::ask::inquiry::{Filter, Inquiry, Table, Test, role};
use crate::profile::{
    self, BehaviourShare, Comparison, KeyTerm, OUTSIDE, OWN, ProfileFilter, ProfileScope, Rate, Share,
};
use crate::{Result, Role};

/// How many behaviours are listed, and how many for each side of a comparison.
const LISTED: usize = 10;
const TOP: usize = 5;

const VIOLATION: (&str, &str, &str) = ("violation", "违章行为", "violation");
const COUNT: (&str, &str, &str) = ("count", "次数", "count");
const SHARE: (&str, &str, &str) = ("share", "占比", "share");
const INSPECTIONS: (&str, &str, &str) = ("inspections", "检查次数", "inspections");
const RATE: (&str, &str, &str) = ("rate", "违章率（95% 区间）", "rate (95% interval)");

impl Answer<'_> {
    /// The inquiry's filters as a profile takes them.
    fn ledger_filter(&mut self, table: &Table, inquiry: &Inquiry) -> Result<ProfileFilter> {
        let filter = table.profile_filter(inquiry.filters.iter())?;
        self.reply.query = Some(format!("profile({})", json!(filter)));
        Ok(filter)
    }

    fn rate(&self, rate: Option<&Rate>) -> Option<String> {
        let small = self.pick("，样本小", ", small sample");
        rate.map(|it| {
            format!(
                "{} ({}–{}{})",
                percent(it.value),
                percent(it.low),
                percent(it.high),
                if it.small { &small } else { "" }
            )
        })
    }

    fn tell_scope(&mut self, scope: &ProfileScope) {
        let [from, to] = [(&scope.filter.from, &scope.from), (&scope.filter.to, &scope.to)]
            .map(|(asked, held)| asked.as_deref().or(held.as_deref()));
        let period = self.period((None, None), from, to);
        let about = scope.conditions.iter().chain([&period]).join(" · ");
        let (records, violations) = (scope.records, scope.violations);
        self.tell(match scope.rate.as_ref().map(|rate| rate.inspections).zip(self.rate(scope.rate.as_ref())) {
            Some((inspections, rate)) => {
                say!(
                    self.reading.language,
                    "{about}：检查 {inspections} 次，违章 {violations} 次，{rate}。",
                    "{about}: {violations} violations in {inspections} inspections, {rate}."
                )
            }
            None => say!(
                self.reading.language,
                "{about}：{records} 条记录，违章 {violations} 次。",
                "{about}: {violations} violations in {records} records."
            ),
        });
        scope.notes.iter().for_each(|note| self.tell(note));
        self.mark_sample(scope.sample);
    }

    fn share(&self, share: &Share) -> [Value; 3] {
        [
            json!(share.count),
            json!(share.rate.as_ref().map(|rate| rate.inspections)),
            json!(self.rate(share.rate.as_ref())),
        ]
    }

    fn compared(&mut self, comparison: &Comparison) {
        self.tell(&comparison.summary);
        let (names, all) = (comparison.names(), self.pick("全部", "all"));
        let mut rows = Vec::new();
        for (name, scope) in names.iter().zip([&comparison.first, &comparison.second]) {
            self.tell_scope(scope);
            let inspections = scope.rate.as_ref().map(|rate| rate.inspections);
            rows.push(json!([all, name, scope.violations, inspections, self.rate(scope.rate.as_ref()), null]));
        }
        for stratum in &comparison.strata {
            let difference = stratum
                .difference
                .as_ref()
                .map(|it| format!("{} ({} ~ {})", percent(it.value), percent(it.low), percent(it.high)));
            let verdict =
                difference.iter().map(String::as_str).chain([stratum.verdict.label(self.reading.language)]).join(" ");
            for (name, share, verdict) in
                [(&names[0], &stratum.first, Some(verdict)), (&names[1], &stratum.second, None)]
            {
                let [count, inspections, rate] = self.share(share);
                rows.push(json!([stratum.label, name, count, inspections, rate, verdict]));
            }
        }
        let columns = [
            ("work", "作业类别", "kind of work"),
            ("group", "组", "group"),
            COUNT,
            INSPECTIONS,
            RATE,
            ("difference", "差值", "difference"),
        ];
        self.table(&columns, rows);
    }
}

fn behaviour(share: &BehaviourShare) -> [Value; 5] {
    let (it, example) = (&share.behaviour, share.behaviour.examples.first());
    [
        json!(it.label),
        json!(it.count),
        json!(percent(share.share)),
        json!(example.map(|quote| &quote.text)),
        json!(example.map(|quote| &quote.record)),
    ]
}

pub(super) fn commonest(answer: &mut Answer<'_>, table: &Table, inquiry: &Inquiry) -> Result<()> {
    let (filter, places) = (answer.ledger_filter(table, inquiry)?, inquiry.ranking.and_then(|ranking| ranking.places));
    let ranking = profile::commonest_behaviours(answer.reading, &filter, places.unwrap_or(0).clamp(LISTED, MAX_ROWS))?;
    if ranking.scope.records == 0 && !ranking.scope.filter.terms.is_empty() {
        let work = ranking.scope.conditions.join(" · ");
        answer.reply.declined = Some(say!(
            answer.reading.language,
            "不作回答，因为记录中没有这一项：{work}。没有记录不等于没有风险。",
            "Not answered, as no record holds this: {work}. That is not the same as no risk."
        ));
    }
    answer.tell_scope(&ranking.scope);
    if let Some(first) = ranking.behaviours.first().map(|first| &first.behaviour) {
        let (name, count, total) = (&first.label, first.count, ranking.scope.violations);
        let example = first.examples.first().map_or(name, |quote| &quote.text);
        let next = ranking.behaviours.iter().take(places.unwrap_or(1)).skip(1).map(|it| &it.behaviour);
        let next = answer.counted(next.map(|it| (it.label.as_str(), it.count)));
        let sentence = say!(
            answer.reading.language,
            "最常见的是{name}，{total} 条违章中有 {count} 条，如“{example}”{next}。",
            "The commonest is {name}, in {count} of {total} violations, as in “{example}”{next}."
        );
        answer.conclude(table, inquiry, &sentence);
    }
    let column = table.column(role::BEHAVIOUR).ok();
    let bar = |BehaviourShare { behaviour, .. }: &BehaviourShare| {
        let typical = answer.reading.ontology.typical_violation(&behaviour.id)?;
        let filter = Filter::new(role::BEHAVIOUR, Test::value(&column?.value(&typical.label.zh)?.name));
        Some(Bar::counting(&behaviour.label, behaviour.count, inquiry, filter))
    };
    // A behaviour that is no typical violation has no list of its own, and a chart without it would mislead.
    answer.reply.chart = ranking.behaviours.iter().map_while(bar).collect();
    answer.table(&[VIOLATION, COUNT, SHARE, QUOTE, RECORD], ranking.behaviours.iter().map(|it| json!(behaviour(it))));
    Ok(())
}

pub(super) fn outside_crews(answer: &mut Answer<'_>, table: &Table, inquiry: &Inquiry) -> Result<()> {
    let filter = answer.ledger_filter(table, inquiry)?;
    answer.compared(&profile::compare_groups(answer.reading, &filter, role::OPERATING_UNIT, OUTSIDE, OWN, None)?);
    Ok(())
}

pub(super) fn factors(answer: &mut Answer<'_>, table: &Table, inquiry: &Inquiry) -> Result<()> {
    let found = profile::profile(&table.reading, &answer.ledger_filter(table, inquiry)?)?;
    answer.tell_scope(&found.scope);
    answer.tell(&found.contributions.note);
    let clear = found.contributions.factors.iter().filter(|it| it.clear).take(3);
    let clear = clear
        .map(|it| format!("{} {}", it.label, percent(it.corrected_share)))
        .join(answer.reading.language.pick("、", ", "));
    if !clear.is_empty() {
        let sentence = say!(
            answer.reading.language,
            "与违章关联最大的因素是{clear}。",
            "The factors most associated with violations are {clear}."
        );
        answer.conclude(table, inquiry, &sentence);
    }
    let rows = found
        .contributions
        .factors
        .iter()
        .map(|it| json!([it.label, percent(it.corrected_share), it.clear, it.records]));
    let columns = [
        ("factor", "因素", "factor"),
        ("share", "贡献度", "contribution"),
        ("clear", "超出偶然", "beyond chance"),
        ("sample", "样本量", "sample size"),
    ];
    answer.table(&columns, rows);
    Ok(())
}

/// Of one bureau, or else of each.
pub(super) fn against_company(answer: &mut Answer<'_>, table: &Table, inquiry: &Inquiry) -> Result<()> {
    let asked = answer.ledger_filter(table, inquiry)?;
    let whole = ProfileFilter { bureau: None, unit: None, ..asked.clone() };
    let company = profile::commonest_behaviours(answer.reading, &whole, TOP)?;
    let sides = match asked.bureau.clone().or(asked.unit.clone()) {
        Some(name) => vec![(name, asked)],
        None => {
            answer.tell(say!(
                answer.reading.language,
                "没有指明是哪个局，逐局列出。",
                "No bureau was named, so each is listed."
            ));
            let bureaus = profile::breakdown(answer.reading, &whole, "bureau", 30)?.distribution.shares;
            bureaus.into_iter().filter(|share| share.value.is_some()).map(|share| (share.label, share.filter)).collect()
        }
    };
    let rows_of = |name: &str, behaviours: &[BehaviourShare]| {
        behaviours
            .iter()
            .take(TOP)
            .map(|it| [json!(name)].into_iter().chain(behaviour(it)).collect::<Value>())
            .collect_vec()
    };
    let language = answer.reading.language;
    let first_of = |name: &str, behaviours: &[BehaviourShare]| {
        let first = behaviours.first()?;
        let (label, count, share) = (&first.behaviour.label, first.behaviour.count, percent(first.share));
        Some(say!(language, "{name}是{label}（{count} 条，{share}）", "{label} at {name} ({count}, {share})"))
    };
    let (mut rows, mut firsts) = (Vec::new(), Vec::new());
    for (name, filter) in sides {
        let found = profile::profile(answer.reading, &filter)?;
        answer.tell_scope(&found.scope);
        let label = |term: &KeyTerm| term.label.clone();
        let terms = found.company.iter().flat_map(|company| &company.distinctive_terms).take(TOP).map(label).join(", ");
        if !terms.is_empty() {
            answer.tell(say!(
                answer.reading.language,
                "{name}特有的用词：{terms}。",
                "Terms distinctive of {name}: {terms}."
            ));
        }
        rows.extend(rows_of(&name, &found.behaviours));
        firsts.extend(first_of(&name, &found.behaviours));
    }
    answer.tell_scope(&company.scope);
    let name = language.pick("全公司", "the company");
    rows.extend(rows_of(name, &company.behaviours));
    if !firsts.is_empty() {
        let firsts = firsts.into_iter().take(TOP).chain(first_of(name, &company.behaviours));
        let firsts = firsts.format(language.pick("，", "; "));
        answer.conclude(table, inquiry, &say!(language, "最常见的违章，{firsts}。", "The commonest is {firsts}."));
    }
    answer.table(&[("of", "范围", "of"), VIOLATION, COUNT, SHARE, QUOTE, RECORD], rows);
    Ok(())
}

/// Before and after its first day, or month by month if that is not known.
pub(super) fn campaign(answer: &mut Answer<'_>, table: &Table, inquiry: &Inquiry) -> Result<()> {
    let filter = answer.ledger_filter(table, inquiry)?;
    if let Some(start) = filter.from.as_deref().filter(|_| inquiry.group_by.is_none()) {
        let whole = ProfileFilter { from: None, ..filter.clone() };
        answer.compared(&profile::compare_periods(answer.reading, &whole, start, None)?);
        return Ok(());
    }
    answer.tell(say!(
        answer.reading.language,
        "没有说整治从哪天开始，无法作前后比较，改为逐月列出。写上日期再问即可比较。",
        "The campaign's first day was not given, so the months are listed. Ask again with the date for a comparison."
    ));
    let found = profile::breakdown(answer.reading, &filter, "month", MAX_ROWS)?;
    answer.tell_scope(&found.scope);
    let months = found.distribution.shares.iter().sorted_by_key(|share| &share.value);
    let rows = months.map(|it| [json!(it.label)].into_iter().chain(answer.share(it)).collect::<Value>()).collect_vec();
    answer.table(&[("month", "月份", "month"), COUNT, INSPECTIONS, RATE], rows);
    Ok(())
}

pub(super) fn habitual(answer: &mut Answer<'_>, table: &Table, inquiry: &Inquiry) -> Result<()> {
    let found = profile::profile(&table.reading, &answer.ledger_filter(table, inquiry)?)?;
    answer.tell_scope(&found.scope);
    let Some(violators) = found.violators else {
        if answer.reading.actor.role == Role::Reader && found.scope.filter != ProfileFilter::default() {
            answer.reply.answer = Some(say!(
                answer.reading.language,
                "只读账号只能看全公司的违章人员统计，请去掉单位和时段再问。",
                "A reader sees the violators of the whole company only. Ask again without a unit or a period."
            ));
            return Ok(());
        }
        answer.tell(say!(
            answer.reading.language,
            "台账没有违章人员的工号，无法按人统计。",
            "The ledger has no staff identifiers, so people cannot be counted."
        ));
        return Ok(());
    };
    answer.tell(&violators.note);
    let (language, hidden) = (answer.reading.language, answer.pick("隐去", "hidden"));
    let (mut rows, mut parts) = (Vec::new(), Vec::new());
    for (by, counts) in [
        (answer.pick("年龄", "age"), &violators.habitual.by_age),
        (answer.pick("资质", "qualification"), &violators.habitual.by_qualification),
    ] {
        let shown = counts.iter().filter_map(|it| Some((&it.label, it.people.filter(|people| *people > 0)?)));
        let shown = shown.map(|(label, people)| say!(language, "{label} {people} 人", "{label}: {people}"));
        let shown = shown.collect_vec().join(language.pick("、", ", "));
        parts.extend((!shown.is_empty()).then(|| say!(language, "按{by}，{shown}", "by {by}, {shown}")));
        rows.extend(
            counts
                .iter()
                .map(|it| json!([by, it.label, it.people.map_or(json!(hidden), Value::from), it.share.map(percent)])),
        );
    }
    if !parts.is_empty() {
        let parts = parts.join(language.pick("；", "; "));
        let sentence = say!(
            language,
            "习惯性违章人员{parts}（人数少的分组不列）。",
            "Habitual violators {parts} (small groups are left out)."
        );
        answer.conclude(table, inquiry, &sentence);
    }
    answer.table(&[("by", "按", "by"), ("value", "分组", "group"), ("people", "人数", "people"), SHARE], rows);
    Ok(())
}
