//! Questions about one job.

use itertools::Itertools;
use serde_json::{Value, json};
use tailboard_ontology::ns::term;
use tailboard_text::say;

use super::{Answer, DATE, LEVEL, QUOTE, REASON, RECORD};
use crate::Result;
use crate::grade::{self, Fact, Grade, JobRequest, Precedent, RuleCitation, TaskGrade};

const RULE: (&str, &str, &str) = ("rule", "规则（版本）", "rule (version)");
const AT_LEAST: (&str, &str, &str) = ("at_least", "至少", "at least");
const TASK: (&str, &str, &str) = ("task", "工作", "task");
const UNDERSTOOD: (&str, &str, &str) = ("understood", "理解为", "understood as");

fn cited(rule: Option<&RuleCitation>) -> Option<String> {
    rule.map(|rule| format!("{} {} ({})", rule.code, rule.text, rule.version))
}

fn understood(task: &TaskGrade) -> String {
    let words = task.understood.iter().filter(|word| !word.context);
    words.map(|word| word.text.iter().filter(|text| **text != word.label).chain([&word.label]).join("→")).join(", ")
}

impl Answer<'_> {
    fn graded(&mut self) -> Result<Grade> {
        let grade = grade::grade(self.reading, &JobRequest::new(self.need("job")?), self.progress)?;
        self.tell_grade(&grade);
        Ok(grade)
    }

    fn tell_grade(&mut self, grade: &Grade) {
        self.tell(match (&grade.level, &grade.at_least) {
            (Some(level), _) => say!(self.reading.language, "风险等级：{level}。", "Risk level: {level}."),
            (_, Some(floor)) => {
                say!(
                    self.reading.language,
                    "无法定级，至少为 {floor}。",
                    "It cannot be graded; it is at least {floor}."
                )
            }
            _ => say!(self.reading.language, "无法定级。", "It cannot be graded."),
        });
        self.tell(&grade.reason);
        if let Some((first, last)) = grade.scale.first().zip(grade.scale.last()) {
            self.tell(say!(
                self.reading.language,
                "{first} 最严重，{last} 最轻。",
                "{first} is the most severe level and {last} the mildest."
            ));
        }
        self.mark_sample(grade.sample);
    }

    fn facts(&self, facts: &[Fact]) -> String {
        facts.iter().map(|fact| fact.label(self.reading.language)).join(", ")
    }

    fn differences(&self, precedent: &Precedent) -> String {
        let differences = precedent.differences.iter().map(|it| {
            let [job, precedent] = [&it.job, &it.precedent].map(|side| side.as_deref().unwrap_or("—"));
            format!("{}: {job} / {precedent}", it.fact.label(self.reading.language))
        });
        differences.format("; ").to_string()
    }
}

pub(super) fn brief(answer: &mut Answer<'_>) -> Result<()> {
    let briefing = crate::brief::brief(answer.reading, &JobRequest::new(answer.need("job")?), answer.progress)?;
    answer.tell_grade(&briefing.grade);
    if !briefing.watch.is_empty() {
        let hazards = briefing.watch.iter().map(|it| &it.title).join(answer.reading.language.pick("、", ", "));
        let level = &answer.reply.summary[0];
        answer.reply.answer = Some(say!(
            answer.reading.language,
            "{level}主要危险点：{hazards}。",
            "{level} The main hazards: {hazards}."
        ));
    }
    answer.tell(&briefing.violation_join.summary);
    answer.tell(&briefing.cause_join.summary);
    answer.mark_sample(briefing.sample);
    let mut rows = Vec::new();
    // Each line is what it says, its figure, and the quote behind it.
    let mut section = |chinese, english, lines: Vec<(String, Value, Option<&crate::records::Quote>)>| {
        let name = answer.pick(chinese, english);
        if lines.is_empty() {
            rows.push(json!([name, answer.pick("没有记录", "no records"), null, null, null]));
        }
        for (line, figure, quote) in lines {
            rows.push(json!([name, line, figure, quote.map(|quote| &quote.text), quote.map(|quote| &quote.record)]));
        }
    };
    let (grade, none) = (&briefing.grade, || Value::Null);
    section("作业", "job", grade.tasks.iter().map(|task| (understood(task), none(), None)).collect());
    section(
        "风险等级",
        "level",
        vec![(cited(grade.rule.as_ref()).unwrap_or_else(|| grade.reason.clone()), json!(grade.level), None)],
    );
    section("重点", "watch", briefing.watch.iter().map(|it| (it.title.clone(), none(), it.quote.as_ref())).collect());
    let precedents = briefing.precedents.iter();
    section(
        "先例",
        "precedent",
        precedents.map(|it| (answer.differences(it), json!(it.level), Some(&it.quote))).collect(),
    );
    let violations = briefing.violations.iter();
    section(
        "违章",
        "violation",
        violations.map(|it| (it.label.clone(), json!(it.count), it.examples.first())).collect(),
    );
    let causes = briefing.causes.iter();
    section(
        "事故致因",
        "cause",
        causes.map(|it| (it.cause.names(), json!(it.accidents), it.evidence.first())).collect(),
    );
    section("控制措施", "control", briefing.controls.iter().map(|it| (it.text.clone(), none(), None)).collect());
    answer.table(
        &[
            ("part", "部分", "part"),
            ("line", "内容", "line"),
            ("figure", "等级或次数", "level or count"),
            QUOTE,
            RECORD,
        ],
        rows,
    );
    Ok(())
}

pub(super) fn level(answer: &mut Answer<'_>) -> Result<()> {
    let grade = answer.graded()?;
    let row =
        json!([grade.level, grade.at_least, cited(grade.rule.as_ref()), grade.tasks.iter().map(understood).join("; ")]);
    answer.table(&[LEVEL, AT_LEAST, RULE, UNDERSTOOD], [row]);
    Ok(())
}

pub(super) fn explanation(answer: &mut Answer<'_>) -> Result<()> {
    let grade = answer.graded()?;
    if let Some(asked) = answer.level().filter(|asked| grade.level.as_ref() != Some(asked)) {
        answer.tell(say!(answer.reading.language, "系统给出的不是 {asked}。", "The system does not give it {asked}."));
    }
    let floors = grade.tasks.iter().map(|task| {
        let level = task.rule.as_ref().map(|rule| &rule.level);
        json!([answer.pick("规则下限", "rule floor"), level, cited(task.rule.as_ref()), understood(task), null])
    });
    let raised = grade.precedents.iter().filter(|precedent| precedent.raised).map(|precedent| {
        json!([
            answer.pick("先例", "precedent"),
            precedent.level,
            precedent.quote.text,
            precedent.matches.join(", "),
            precedent.record
        ])
    });
    let rows = floors.chain(raised).collect_vec();
    let columns = [
        ("basis", "依据", "basis"),
        LEVEL,
        ("source", "规则或先例", "rule or precedent"),
        ("words", "起作用的词", "words that decided"),
        RECORD,
    ];
    answer.table(&columns, rows);
    Ok(())
}

pub(super) fn by_mode(answer: &mut Answer<'_>) -> Result<()> {
    let (mut rows, mut floors) = (Vec::new(), Vec::new());
    let vocabulary = &answer.reading.ontology.vocabulary;
    for mode in
        [term::DE_ENERGISED, term::NOT_DE_ENERGISED, term::LIVE].iter().filter_map(|iri| vocabulary.get(iri.as_str()))
    {
        let job = JobRequest { mode: Some(mode.iri.clone()), ..JobRequest::new(answer.need("job")?) };
        let grade = grade::grade(answer.reading, &job, answer.progress)?;
        rows.push(json!([
            mode.label.get(answer.reading.language),
            grade.level,
            grade.at_least,
            cited(grade.rule.as_ref()),
            grade.reason
        ]));
        floors.push(grade);
    }
    answer.tell(if floors.iter().any(|grade| grade.level.is_none()) {
        say!(
            answer.reading.language,
            "并非每种方式都能定级，见各行理由。",
            "It cannot be graded in every mode; see each row's reason."
        )
    } else if !floors.iter().map(|grade| &grade.level).all_equal() {
        say!(answer.reading.language, "等级随停带电方式而变。", "The level depends on the working mode.")
    } else if floors.iter().map(|grade| grade.rule.as_ref().map(|rule| &rule.id)).all_equal() {
        say!(
            answer.reading.language,
            "等级不变：没有规则区分停电与不停电。",
            "The level stays: no rule tells dead from live for this work."
        )
    } else {
        say!(answer.reading.language, "等级不变，但适用的规则不同。", "The level stays, under different rules.")
    });
    answer.mark_sample(floors.iter().any(|grade| grade.sample));
    answer.table(&[("mode", "方式", "mode"), LEVEL, AT_LEAST, RULE, REASON], rows);
    Ok(())
}

pub(super) fn tasks(answer: &mut Answer<'_>) -> Result<()> {
    let grade = answer.graded()?;
    let rows = grade.tasks.iter().enumerate().map(|(at, task)| {
        json!([task.text, task.level, grade.deciding_task == Some(at), task.reason, task.unread.join(", ")])
    });
    answer.table(
        &[TASK, LEVEL, ("decides", "决定等级", "sets the level"), REASON, ("unread", "未理解", "not understood")],
        rows,
    );
    Ok(())
}

pub(super) fn gaps(answer: &mut Answer<'_>) -> Result<()> {
    let grade = answer.graded()?;
    if grade.provisional {
        answer.tell(say!(
            answer.reading.language,
            "信息不全，按可能适用的最严规则暂定。",
            "Facts are missing, so this is the most severe rule that could apply."
        ));
    }
    let row = |task: &TaskGrade| {
        json!([task.text, understood(task), answer.facts(&task.missing), task.level, cited(task.rule.as_ref())])
    };
    let rows = grade.tasks.iter().map(row).collect_vec();
    answer.table(&[TASK, UNDERSTOOD, ("missing", "缺少", "missing"), LEVEL, RULE], rows);
    Ok(())
}

pub(super) fn precedents(answer: &mut Answer<'_>) -> Result<()> {
    let grade = grade::grade(answer.reading, &JobRequest::new(answer.need("job")?), answer.progress)?;
    let count = grade.precedents.len();
    answer.tell(say!(
        answer.reading.language,
        "在全部已定级作业中，最相近的有 {count} 项；等级是当时由人定的。",
        "The {count} nearest of all graded jobs, with the levels that people gave them."
    ));
    answer.mark_sample(grade.precedents.iter().any(|precedent| precedent.sample));
    let row = |it: &Precedent| {
        json!([it.quote.date, it.level, it.quote.text, it.matches.join(", "), answer.differences(it), it.record])
    };
    let rows = grade.precedents.iter().map(row).collect_vec();
    let differs = ("differs", "不同（本作业 / 先例）", "differs (this job / that)");
    answer.table(&[DATE, LEVEL, QUOTE, ("matches", "相同", "matches"), differs, RECORD], rows);
    Ok(())
}

pub(super) fn involved_equipment(answer: &mut Answer<'_>) -> Result<()> {
    let (job, mut rows) = (answer.need("job")?, Vec::new());
    let first = grade::involved_equipment(answer.reading, &job, None)?;
    // Without a station, each station's links are listed apart.
    let each = first.stations.iter().filter(|_| first.station.is_none());
    let each: Vec<_> =
        each.map(|station| grade::involved_equipment(answer.reading, &job, Some(station))).try_collect()?;
    for found in each.iter().chain([&first]) {
        rows.extend(
            found.links.iter().map(|link| json!([found.station, link.from, link.relation, link.to, link.source, null])),
        );
        let together = answer.pick("同票作业", "worked on together");
        let jobs = found.worked_with.iter();
        rows.extend(
            jobs.map(|it| {
                json!([found.station, job, together, it.equipment.join(", "), it.quote.text, it.quote.record])
            }),
        );
        answer.mark_sample(found.sample);
    }
    answer.tell(&first.notice);
    let columns = [
        ("station", "变电站", "station"),
        ("device", "设备", "device"),
        ("relation", "关系", "relation"),
        ("linked", "关联设备", "linked device"),
        ("source", "出处", "source"),
        RECORD,
    ];
    answer.table(&columns, rows);
    Ok(())
}
