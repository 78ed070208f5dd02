//! A profile as the sheets of a workbook. Figures are numbers, and shares and rates are percentages.

use itertools::Itertools;
use tailboard_ingest::export::{Sheet, Value};
use tailboard_text::Language;

use super::{BehaviourShare, Distribution, KeyTerm, Profile, Rate};

const RATE: [&str; 2] = [
    "计入违章率的违章|检查次数|违章率%|下限%|上限%|小样本",
    "rated violations|inspections|rate %|low %|high %|small sample",
];

struct Book {
    language: Language,
    sheets: Vec<Sheet>,
}

impl Book {
    /// Each header is the sheet's name and then its columns, parted by bars.
    fn add(&mut self, chinese: &str, english: &str, rows: impl IntoIterator<Item = Vec<Value>>) {
        let mut names = self.language.pick(chinese, english).split('|');
        let mut sheet = Sheet::new(names.next().unwrap_or_default(), names);
        sheet.rows.extend(rows);
        self.sheets.push(sheet);
    }

    fn add_rated(&mut self, chinese: &str, english: &str, rows: impl IntoIterator<Item = (Vec<Value>, Option<Rate>)>) {
        let language = self.language;
        let rate = |rate: Rate| {
            [
                rate.count.into(),
                rate.inspections.into(),
                percent(rate.value),
                percent(rate.low),
                percent(rate.high),
                yes(language, rate.small),
            ]
        };
        let rows =
            rows.into_iter().map(|(cells, found)| cells.into_iter().chain(found.into_iter().flat_map(rate)).collect());
        self.add(&format!("{chinese}|{}", RATE[0]), &format!("{english}|{}", RATE[1]), rows);
    }
}

fn percent(part: f64) -> Value {
    ((part * 10_000.0).round() / 100.0).into()
}

fn yes(language: Language, is_so: bool) -> Value {
    is_so.then(|| language.pick("是", "yes")).into()
}

macro_rules! cells {
    ($($cell:expr),* $(,)?) => { vec![$(Value::from($cell)),*] };
}

impl Profile {
    /// `language` is that of the headers, and should be the one that the profile was made in.
    pub fn sheets(&self, language: Language) -> Vec<Sheet> {
        let mut book = Book { language, sheets: Vec::new() };
        self.summary(&mut book);
        let all = [&self.bureaus].into_iter().chain(&self.factors).chain(&self.findings);
        book.add_rated(
            "分布|字段|取值|违章|占比%|名次",
            "Distributions|field|value|violations|share %|rank",
            all.flat_map(|distribution| distribution_rows(distribution, self.scope.violations, language)),
        );
        let contributions = self.contributions.factors.iter().map(|factor| {
            cells![
                &factor.label,
                factor.records,
                factor.values,
                factor.information,
                percent(factor.normalised),
                factor.by_chance,
                percent(factor.corrected_share),
                yes(language, factor.clear)
            ]
        });
        book.add(
            "因素贡献|因素|样本|取值数|互信息|归一化%|随机水平|校正后%|高于随机",
            "Contributions|factor|records|values|mutual information|normalised %|by chance|corrected %|beyond chance",
            contributions,
        );
        self.behaviours_and_terms(&mut book);
        self.people(&mut book);
        let months = self
            .trend
            .months
            .iter()
            .map(|month| (cells![&month.month, month.count, yes(language, month.rise)], month.rate));
        book.add_rated("月度趋势|月份|违章|明显上升", "Trend|month|violations|rise", months);
        let dangerous = self.gaps.dangerous.iter().map(|found| {
            let causes = found.causes.iter().map(|cause| format!("{} {}", cause.code, cause.label)).join("\n");
            cells![&found.code, &found.label, found.violations, found.accidents.len(), causes]
        });
        book.add(
            "违章与事故|代码|违章行为|违章|事故|共同致因",
            "Violations and accidents|code|behaviour|violations|accidents|shared causes",
            dangerous,
        );
        let unrecorded = self.gaps.unrecorded.iter().map(|found| {
            cells![&found.cause.code, &found.cause.label, found.accidents.len(), found.look_for.join("\n")]
        });
        book.add(
            "未记录的致因|代码|致因|事故|可对应的违章",
            "Unrecorded causes|code|cause|accidents|violations to look for",
            unrecorded,
        );
        book.sheets
    }

    fn summary(&self, book: &mut Book) {
        let (scope, language) = (&self.scope, book.language);
        let line = |chinese, english, value: Value| cells![language.pick(chinese, english), value];
        let mut rows = vec![
            line("起", "from", scope.from.as_ref().into()),
            line("止", "to", scope.to.as_ref().into()),
            line("条件", "conditions", scope.conditions.join("\n").into()),
            line("记录", "records", scope.records.into()),
            line("违章", "violations", scope.violations.into()),
            line("无日期的记录", "undated records", scope.undated.into()),
        ];
        rows.extend(scope.rate.into_iter().flat_map(|rate| {
            [
                line("检查次数", "inspections", rate.inspections.into()),
                line("违章率%", "rate %", percent(rate.value)),
                line("95% 区间下限%", "95% interval, low %", percent(rate.low)),
                line("95% 区间上限%", "95% interval, high %", percent(rate.high)),
            ]
        }));
        let sample = scope
            .sample
            .then(|| language.pick("含示例数据，并非真实记录。", "Includes sample data, which is not real."));
        let notes =
            scope.notes.iter().chain([&self.contributions.note]).chain(self.violators.iter().map(|found| &found.note));
        rows.extend(sample.into_iter().chain(notes.map(String::as_str)).map(|note| line("说明", "note", note.into())));
        book.add("概览|项目|内容", "Summary|item|value", rows);
    }

    fn behaviours_and_terms(&self, book: &mut Book) {
        let language = book.language;
        let (own, company) = (language.pick("本范围", "this scope"), language.pick("全公司", "company"));
        let behaviour = |scope: &str, BehaviourShare { behaviour, share, .. }: &BehaviourShare| {
            let (typical, example) = (behaviour.typical.as_ref(), behaviour.examples.first());
            cells![
                scope,
                typical.map(|typical| &typical.code),
                &behaviour.label,
                behaviour.count,
                percent(*share),
                typical.map(|typical| &typical.control),
                example.map(|quote| &quote.text),
                example.map(|quote| &quote.record)
            ]
        };
        let elsewhere = self.company.iter().flat_map(|found| &found.behaviours).map(|found| behaviour(company, found));
        book.add(
            "典型违章|范围|代码|违章行为|违章|占比%|控制措施|原文|记录",
            "Behaviours|scope|code|behaviour|violations|share %|control measure|example|record",
            self.behaviours.iter().map(|found| behaviour(own, found)).chain(elsewhere),
        );
        let term = |kind: &str, term: &KeyTerm| cells![kind, &term.label, term.count, term.weight];
        let distinctive = self
            .company
            .iter()
            .flat_map(|found| &found.distinctive_terms)
            .map(|found| term(language.pick("特有", "distinctive"), found));
        let key = self.key_terms.iter().map(|found| term("TF-IDF", found));
        book.add("关键术语|类别|术语|违章|权重", "Terms|kind|term|violations|weight", key.chain(distinctive));
    }

    fn people(&self, book: &mut Book) {
        let (Some(found), language) = (&self.violators, book.language) else { return };
        let groups = [
            (language.pick("习惯性", "habitual"), &found.habitual),
            (language.pick("偶发性", "occasional"), &found.occasional),
        ];
        let rows = groups.into_iter().flat_map(|(name, group)| {
            let cells = [
                (language.pick("年龄", "age"), &group.by_age),
                (language.pick("资质", "qualification"), &group.by_qualification),
            ];
            let cells = cells
                .into_iter()
                .flat_map(|(field, cells)| cells.iter().map(move |cell| (field, cell.label.as_str(), cell.people)));
            cells.chain([("", language.pick("合计", "all"), group.people)]).map(move |(field, label, people)| {
                cells![name, field, label, people.map_or(language.pick("已隐藏", "hidden").into(), Value::from)]
            })
        });
        book.add("违章人员|类别|字段|取值|人数", "Violators|group|field|value|people", rows);
    }
}

/// The values that are not listed have a row too, so that each field adds up to the violations.
fn distribution_rows(
    distribution: &Distribution,
    violations: usize,
    language: Language,
) -> Vec<(Vec<Value>, Option<Rate>)> {
    let listed = distribution.shares.iter().map(|share| {
        (cells![&distribution.label, &share.label, share.count, percent(share.share), share.rank], share.rate)
    });
    let rest = percent(super::statistics::ratio(distribution.others, violations));
    let others = (distribution.others > 0)
        .then(|| (cells![&distribution.label, language.pick("其他", "others"), distribution.others, rest], None));
    listed.chain(others).collect()
}
