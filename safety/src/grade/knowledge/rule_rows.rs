//! One row of a grading table, as people write it, read as rules.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use tailboard_ingest::{Field, Row, Table};
use tailboard_ontology::{GradingRule, Kind, Label, Level, Scale, Vocabulary};
use tailboard_reader::{conditions, exceptions, read_tasks};
use tailboard_text::{Folded, VoltageRange, fold, message, voltages};

use crate::grade::voltages_of_cell;
use crate::import::fields::GRID_RISK;

pub(super) fn fields() -> Vec<Field> {
    vec![
        Field::new("text", "作业内容|工作内容|高风险作业内容|高危作业内容|典型作业内容|work content|operation content|high-risk operation content")
            .or("作业项目|作业任务|工作任务|作业名称|作业描述|典型作业|job description")
            .or("作业类型|内容|描述|规则|work|job|task|rule|description")
            .one_of(),
        Field::new("level", "作业风险等级|作业风险级别|job risk level")
            .or("风险等级|风险级别|风险分级|作业等级|risk level")
            .or("等级|级别|分级|定级|grade")
            .unlike(GRID_RISK)
            .required(),
        Field::new("voltage", "电压等级|设备电压等级|voltage level").or("电压|kV"),
        Field::new("equipment", "设备|设备类型|设备类别|设备名称|作业对象").one_of(),
        Field::new("act", "作业行为|行为|工序").one_of(),
        Field::new("mode", "停带电方式|带电方式|作业方式|工作方式|停电方式|working mode"),
        Field::new("position", "作业位置|位置|作业地点|作业区域"),
        Field::new("except", "例外|例外情况|除外|不含|exceptions"),
        Field::new("qualifier", "附加条件|further conditions"),
        Field::new("wording", "须含字样|required words"),
        Field::new("note", "备注|说明|notes|remarks"),
        Field::new("code", "规则编号|规则代码|rule code").or("条款号|编号|代码"),
        Field::new("label", "规则原文|rule wording"),
    ]
}

/// The rules of one row, without their IRIs, and what the user should know of how it was read.
pub(super) struct RowRules {
    pub text: String,
    pub rules: Vec<GradingRule>,
    pub warnings: Vec<String>,
}

/// A clause that gives part of the row's work another level: 不停电时为Ⅱ级, 带电作业提高一级.
static OTHER_LEVEL: LazyLock<Regex> = LazyLock::new(|| {
    let step = "(?<up>(?:提高|提升|上调|升高|上提|上浮|[提升加])[一1]个?等?级|提级|升级管[控理]|提高(?:风险)?等级)(?:管[控理])?\
                |(?<down>降低|下调|降)[一1]个?等?级";
    let named =
        "(?:[定升降]为|提高[到为至]|提升[到为至]|为|按)(?<level>[一二三四五六1-6ivxIVXⅠ-Ⅵ]+)级(?:风险|管控|执行)*";
    Regex::new(&format!("(?<when>[^,;(，；。（\n]*?)(?:时|的|则|风险|等级|应)*(?:{step}|{named})"))
        .expect("a fixed pattern")
});

/// Whether a bound is included, which only parts the two ends of 3m（含）至5m. Bounds are always read as included.
static INCLUSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[(（]不?含[)）]([-~～—至到]|及?以[上下])").expect("a fixed pattern"));

pub(super) struct RowReader<'a> {
    pub vocabulary: &'a Vocabulary,
    pub scale: &'a Scale,
    pub table: &'a Table,
    pub row: &'a Row,
}

impl<'a> RowReader<'a> {
    /// A cell as written, or the one above it in place of 同上.
    fn written(&self, field: &str) -> &'a str {
        let rows = self.table.rows.iter().rev().skip_while(|row| row.number > self.row.number);
        let mut cells = rows.map(|row| self.table.get(row, field));
        cells.find(|cell| !["同上", "同前", "〃"].contains(cell)).unwrap_or("同上")
    }

    /// A cell, with the usual ways of leaving one blank taken as blank.
    fn cell(&self, field: &str) -> &'a str {
        const ANY: [&str; 8] = ["无", "不限", "所有", "全部", "均可", "通用", "any", "all"];
        let cell = self.written(field);
        if ANY.contains(&fold(cell).as_str()) || !cell.chars().any(char::is_alphanumeric) { "" } else { cell }
    }

    fn items(&self, field: &str) -> Vec<&'a str> {
        self.cell(field)
            .split(['、', '/', '，', ',', '；', ';', '\n'])
            .map(str::trim)
            .filter(|item| !item.is_empty())
            .collect()
    }

    /// The work as the row words it.
    pub fn text(&self) -> String {
        let parts = ["voltage", "position", "equipment", "text", "act", "mode"].map(|field| self.cell(field));
        let worded = parts.iter().filter(|part| !part.is_empty()).join(" ");
        if self.cell("label").is_empty() { worded } else { self.cell("label").to_owned() }
    }

    pub fn read(&self) -> Result<RowRules, String> {
        let cell = self.written("level");
        let level = self.scale.read_cell(cell).ok_or_else(|| match cell {
            "" => message!("没有等级", "it has no level"),
            _ => message!(
                "{cell} 不是 {} 中的等级",
                "{cell} is not one of the levels {}",
                self.scale.levels.iter().map(|level| &level.name).join(", ")
            ),
        })?;
        let column = voltages_of_cell(self.cell("voltage"))
            .ok_or_else(|| message!("{} 不是电压", "{} is not a voltage", self.cell("voltage")))?;
        let mut read = RowRules { text: self.text(), rules: Vec::new(), warnings: Vec::new() };
        let work = OTHER_LEVEL.replace_all(self.cell("text"), "");
        let work = INCLUSION.replace_all(&work, "$1");
        let plain = match self.listed_terms().filter(|_| work.is_empty()) {
            Some(rule) => vec![rule],
            None => self.prose(&work, &mut read.warnings)?,
        };
        let variants = self.other_levels(level)?;
        let note = OTHER_LEVEL.replace_all(self.cell("note"), "");
        let (excepted, unless) = self.exceptions(&note);
        let modes = match self.cell("mode") {
            "" => self.modes(&note),
            cell => {
                Some(self.modes(cell).ok_or_else(|| message!("{cell} 不是作业方式", "{cell} is not a working mode"))?)
            }
        };
        let sets_nothing = self.modes(&note).is_none() && exceptions(self.vocabulary, &note) == Default::default();
        if note.chars().any(char::is_alphanumeric) && sets_nothing {
            read.warnings.push(message!("备注“{note}”没有被读作条件", "its note “{note}” is not read as a condition"));
        }
        for mut rule in plain {
            if rule.modes.is_empty() {
                rule.modes = modes.clone().unwrap_or_default();
            }
            rule.exceptions = rule.exceptions.iter().chain(&excepted).cloned().sorted().dedup().collect();
            let listed = |field| self.items(field).into_iter().map(fold);
            rule.unless = rule.unless.iter().chain(&unless).cloned().sorted().dedup().collect();
            rule.qualifiers = rule.qualifiers.iter().cloned().chain(listed("qualifier")).sorted().dedup().collect();
            rule.wording = rule.wording.iter().cloned().chain(listed("wording")).sorted().dedup().collect();
            (rule.label, rule.level) = (Label::same(&read.text), level.iri.clone());
            for rule in ranges(rule.voltage, &column).into_iter().map(|voltage| GradingRule { voltage, ..rule.clone() })
            {
                let others = variants.iter().filter_map(|part| self.narrowed(&rule, part)).collect_vec();
                read.rules.extend([rule].into_iter().chain(others));
            }
        }
        if let Some(part) = variants.iter().find(|part| read.rules.iter().all(|rule| rule.level != part.level)) {
            return Err(write_apart(&part.label.zh));
        }
        Ok(read)
    }

    /// A row whose columns list terms of the vocabulary, as an export's do.
    fn listed_terms(&self) -> Option<GradingRule> {
        let terms = |field, kind| -> Option<Vec<String>> {
            let iri = |name| Some(self.vocabulary.named(name).filter(|term| term.kind == kind)?.iri.clone());
            Some(self.items(field).into_iter().map(iri).collect::<Option<Vec<_>>>()?.into_iter().sorted().collect())
        };
        let rule = GradingRule {
            equipment: terms("equipment", Kind::Equipment)?,
            acts: terms("act", Kind::Act)?,
            modes: terms("mode", Kind::Mode)?,
            positions: terms("position", Kind::Place)?,
            ..GradingRule::default()
        };
        (["equipment", "act", "mode", "wording"].iter().any(|field| !self.cell(field).is_empty())).then_some(rule)
    }

    fn prose(&self, work: &str, warnings: &mut Vec<String>) -> Result<Vec<GradingRule>, String> {
        let work = [work, self.cell("act")].into_iter().filter(|part| !part.is_empty()).join("，");
        let mut headings = self.items("equipment");
        headings.resize(headings.len().max(1), "");
        let mut rules = Vec::new();
        for heading in headings {
            let joint = if work.is_empty() { "" } else { "：" };
            let prose = format!("{} {heading}{joint}{work}", self.cell("position"));
            let read = conditions(self.vocabulary, &prose);
            if read.iter().all(|rule| rule.equipment.is_empty() && rule.acts.is_empty() && rule.modes.is_empty()) {
                return Err(message!(
                    "没有写到术语表里的设备、作业行为或作业方式，请先导入这些术语",
                    "it names no equipment, act or working mode of the vocabulary; add its words with `import terms`"
                ));
            }
            for words in read.iter().flat_map(|rule| &rule.wording).unique() {
                warnings.push(message!(
                    "术语表中没有“{words}”，只有原样含这几个字的作业才适用",
                    "“{words}” is not in the vocabulary, so only jobs with these very words meet it"
                ));
            }
            rules.extend(read);
        }
        Ok(rules)
    }

    /// The exceptions of the row's own column for them, and of its note.
    fn exceptions(&self, note: &str) -> (Vec<String>, Vec<String>) {
        let listed =
            self.items("except").into_iter().map(|item| item.trim_start_matches("不含").trim_end_matches("除外"));
        exceptions(self.vocabulary, &listed.map(|item| format!("不含{item}")).chain([note.to_owned()]).join(")("))
    }

    /// The working modes that some words name, if they name nothing else.
    fn modes(&self, words: &str) -> Option<Vec<String>> {
        let tasks = read_tasks(self.vocabulary, words);
        let modes =
            tasks.iter().flat_map(|task| &task.modes).map(|word| word.term.iri.clone()).sorted().dedup().collect_vec();
        (!modes.is_empty()
            && tasks.iter().all(|task| task.acts.is_empty() && task.voltages.is_empty() && task.unread.is_empty()))
        .then_some(modes)
    }

    /// The parts of its work to which the row gives a level of their own, each by its mode, equipment or voltage.
    fn other_levels(&self, own: &Level) -> Result<Vec<GradingRule>, String> {
        let clauses =
            [self.cell("text"), self.cell("note")].into_iter().flat_map(|cell| OTHER_LEVEL.captures_iter(cell));
        let read = |clause: regex::Captures<'_>| {
            let level = match clause.name("level") {
                Some(name) => self.scale.read_cell(name.as_str()),
                None if clause.name("up").is_some() => self.scale.levels.get(own.rank.saturating_sub(1)),
                None => self.scale.levels.get(own.rank + 1),
            };
            let (parts, level) = self.parts(&clause["when"]).zip(level).ok_or_else(|| write_apart(&clause[0]))?;
            let (label, level) = (Label::same(&clause[0]), level.iri.clone());
            Ok(parts.into_iter().map(move |part| GradingRule { label: label.clone(), level: level.clone(), ..part }))
        };
        clauses.map(read).flatten_ok().collect()
    }

    /// The conditions of 不停电时, 涉及母差保护的 or 220kV及以上, if the words hold no others.
    fn parts(&self, words: &str) -> Option<Vec<GradingRule>> {
        if let Some(modes) = self.modes(words) {
            return Some(vec![GradingRule { modes, ..GradingRule::default() }]);
        }
        let mut parts = conditions(self.vocabulary, words.trim_start_matches("其中"));
        if parts.is_empty() {
            let stated = voltages(&Folded::new(words));
            parts.extend(stated.iter().map(|stated| GradingRule { voltage: stated.range, ..GradingRule::default() }));
        }
        let is_plain = |part: &GradingRule| {
            let (voltage, equipment, modes) = (part.voltage, part.equipment.clone(), part.modes.clone());
            *part == GradingRule { voltage, equipment, modes, ..GradingRule::default() }
        };
        (!parts.is_empty() && parts.iter().all(is_plain)).then_some(parts)
    }

    /// The rule for that part of `rule`'s work, if it has such a part.
    fn narrowed(&self, rule: &GradingRule, part: &GradingRule) -> Option<GradingRule> {
        let is_within = |iri: &String| rule.equipment.iter().any(|broad| self.vocabulary.is_a(iri, broad));
        let either =
            |own: &Vec<String>, theirs: &Vec<String>| if own.is_empty() { theirs.clone() } else { own.clone() };
        let has_it =
            rule.voltage.overlaps(part.voltage) && (rule.equipment.is_empty() || part.equipment.iter().all(is_within));
        has_it.then(|| GradingRule {
            level: part.level.clone(),
            voltage: VoltageRange {
                min: rule.voltage.min.max(part.voltage.min),
                max: rule.voltage.max.into_iter().chain(part.voltage.max).min(),
            },
            equipment: either(&part.equipment, &rule.equipment),
            modes: either(&part.modes, &rule.modes),
            ..rule.clone()
        })
    }
}

fn write_apart(clause: &str) -> String {
    message!(
        "“{clause}”给部分作业另定了等级，请把那部分单独写成一行",
        "“{clause}” gives part of its work another level; write that part as a row of its own"
    )
}

/// The voltages of a rule: those of its own words, or else the column's.
fn ranges(own: VoltageRange, column: &[VoltageRange]) -> Vec<VoltageRange> {
    let is_stated = own != VoltageRange::default();
    if column.is_empty() || is_stated { vec![own] } else { column.to_vec() }
}
