//! Questions about the violation ledger.

use itertools::Itertools;
use serde_json::{Value, json};
use tailboard_ontology::Kind;
use tailboard_text::say;

use super::{Answer, MAX_ROWS, QUOTE, RECORD, composed, percent};
use crate::ask::Reply;
use crate::ask::inquiry::{Filter, Inquiry, Measure, Table, Test, role};
use crate::profile::{
    self, BehaviourShare, Comparison, KeyTerm, OUTSIDE, OWN, ProfileFilter, ProfileScope, Rate, Share,
};
use crate::{Result, Role};

const TOP: usize = 5;

const VIOLATION: (&str, &str, &str) = ("violation", "违章行为", "violation");
const COUNT: (&str, &str, &str) = ("count", "次数", "count");
const SHARE: (&str, &str, &str) = ("share", "占比", "share");
const INSPECTIONS: (&str, &str, &str) = ("inspections", "检查次数", "inspections");
const RATE: (&str, &str, &str) = ("rate", "违章率（95% 区间）", "rate (95% interval)");

impl Answer<'_> {
    /// Work, equipment and places select inspections. Gear, documents and single steps select what was found.
    fn ledger_filter(&self) -> Result<ProfileFilter> {
        let is_work = |iri: &String| {
            let kind = self.reading.ontology.vocabulary.get(iri).map(|term| term.kind);
            !matches!(kind, Some(Kind::Gear | Kind::Document | Kind::Action))
        };
        let (terms, mentions) = self.list("terms").into_iter().partition(is_work);
        let (from, to, kilovolts) = (self.get("from"), self.get("to"), self.kilovolts());
        let mut filter = ProfileFilter { terms, mentions, from, to, kilovolts, ..ProfileFilter::default() };
        if let Some(name) = self.get("unit") {
            let names = profile::unit_names(self.reading)?;
            let is_bureau = names.iter().any(|unit| unit.is_bureau && (unit.name == name || unit.spelling == name));
            *(if is_bureau { &mut filter.bureau } else { &mut filter.unit }) = Some(name);
        }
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
        let period = self.period(scope.from.as_deref(), scope.to.as_deref());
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

pub(super) fn commonest(answer: &mut Answer<'_>) -> Result<()> {
    let ranking = profile::commonest_behaviours(answer.reading, &answer.ledger_filter()?, 10)?;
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
        answer.reply.answer = Some(say!(
            answer.reading.language,
            "最常见的是{name}，{total} 条违章中有 {count} 条，如“{example}”。",
            "The commonest is {name}, in {count} of {total} violations, as in “{example}”."
        ));
    }
    answer.table(&[VIOLATION, COUNT, SHARE, QUOTE, RECORD], ranking.behaviours.iter().map(|it| json!(behaviour(it))));
    Ok(())
}

/// Of one unit, or else of every outside crew.
pub(super) fn serious(answer: &mut Answer<'_>) -> Result<()> {
    let table = Table::of_violations(answer.reading)?;
    let crew = match answer.get("unit") {
        Some(name) => Some(table.of_unit(&name)?),
        None => table.outside()?,
    };
    let Some((crew, serious)) = crew.zip(table.serious()) else {
        answer.reply.declined = Some(say!(
            answer.reading.language,
            "台账没有记下违章级别或作业单位，无法列出。",
            "The ledger does not give the severity or the crew's unit, so there is no list."
        ));
        return Ok(());
    };
    let (from, to) = (answer.day("from")?, answer.day("to")?);
    let period = from.or(to).map(|_| Filter::new(role::DATE, Test::Period { from, to: to.unwrap_or(answer.today) }));
    let filters = [crew, serious].into_iter().chain(period).collect();
    let listed = composed::reply(&table, &Inquiry { measure: Measure::List, filters, ..Inquiry::default() })?;
    let Reply { question, title, reading, parameters, .. } = std::mem::take(answer.reply);
    *answer.reply = Reply { question, title, reading, parameters, ..listed };
    Ok(())
}

pub(super) fn bureau_rates(answer: &mut Answer<'_>) -> Result<()> {
    let found = profile::breakdown(answer.reading, &answer.ledger_filter()?, "bureau", MAX_ROWS)?;
    answer.tell_scope(&found.scope);
    let shares = found.distribution.shares.iter().sorted_by_key(|share| share.rank.unwrap_or(usize::MAX));
    let row = |it: &Share| {
        let [count, inspections, rate] = answer.share(it);
        json!([it.rank, it.label, count, inspections, rate, percent(it.share)])
    };
    let rows = shares.map(row).collect_vec();
    let highest = found.distribution.shares.iter().filter(|share| share.rank == Some(1));
    let highest =
        highest.map(|it| format!("{} {}", it.label, answer.rate(it.rate.as_ref()).unwrap_or_default())).join(", ");
    answer.reply.answer = Some(match highest.is_empty() {
        true => say!(
            answer.reading.language,
            "检查次数未知或太少，排不出违章率的名次。",
            "The inspections are unknown or too few to rank by rate."
        ),
        false => say!(
            answer.reading.language,
            "违章率最高的是{highest}。",
            "The highest violation rate is that of {highest}."
        ),
    });
    answer.table(&[("rank", "名次", "rank"), ("bureau", "供电局", "bureau"), COUNT, INSPECTIONS, RATE, SHARE], rows);
    Ok(())
}

pub(super) fn outside_crews(answer: &mut Answer<'_>) -> Result<()> {
    let filter = answer.ledger_filter()?;
    answer.compared(&profile::compare_groups(answer.reading, &filter, role::OPERATING_UNIT, OUTSIDE, OWN, None)?);
    Ok(())
}

pub(super) fn factors(answer: &mut Answer<'_>) -> Result<()> {
    let found = profile::profile(answer.reading, &answer.ledger_filter()?)?;
    answer.tell_scope(&found.scope);
    answer.tell(&found.contributions.note);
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
pub(super) fn against_company(answer: &mut Answer<'_>) -> Result<()> {
    let asked = answer.ledger_filter()?;
    let whole = ProfileFilter { bureau: None, unit: None, ..asked.clone() };
    let company = profile::commonest_behaviours(answer.reading, &whole, TOP)?;
    let sides = match answer.get("unit") {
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
    let mut rows = Vec::new();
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
    }
    answer.tell_scope(&company.scope);
    rows.extend(rows_of(&answer.pick("全公司", "the company"), &company.behaviours));
    answer.table(&[("of", "范围", "of"), VIOLATION, COUNT, SHARE, QUOTE, RECORD], rows);
    Ok(())
}

/// Before and after its first day, or month by month if that is not known.
pub(super) fn campaign(answer: &mut Answer<'_>) -> Result<()> {
    let filter = answer.ledger_filter()?;
    if let Some(date) = answer.get("date") {
        answer.compared(&profile::compare_periods(answer.reading, &filter, &date, None)?);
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

pub(super) fn habitual(answer: &mut Answer<'_>) -> Result<()> {
    let found = profile::profile(answer.reading, &answer.ledger_filter()?)?;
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
    let (hidden, mut rows) = (answer.pick("隐去", "hidden"), Vec::new());
    for (by, counts) in [
        (answer.pick("年龄", "age"), &violators.habitual.by_age),
        (answer.pick("资质", "qualification"), &violators.habitual.by_qualification),
    ] {
        rows.extend(
            counts
                .iter()
                .map(|it| json!([by, it.label, it.people.map_or(json!(hidden), Value::from), it.share.map(percent)])),
        );
    }
    answer.table(&[("by", "按", "by"), ("value", "分组", "group"), ("people", "人数", "people"), SHARE], rows);
    Ok(())
}
