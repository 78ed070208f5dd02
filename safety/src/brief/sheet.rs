//! The words of a briefing's sheet that the terminal, the console and the Word file share.

use tailboard_text::Language;

use super::{Briefing, Control};
use crate::grade::{DeviceLink, Grade};

/// A grade's level, or that there is none.
pub fn level_in_words(grade: &Grade, language: Language) -> String {
    match (&grade.level, &grade.at_least) {
        (Some(level), _) if grade.provisional => format!("{level}{}", language.pick("（暂定）", " (provisional)")),
        (Some(level), _) => level.clone(),
        (None, Some(floor)) => format!("{} {floor}", language.pick("无法定级，至少", "cannot grade; at least")),
        (None, None) => language.pick("无法定级", "cannot grade").to_owned(),
    }
}

impl Briefing {
    /// What a reader must know of `watch`: that it is empty, or that it rests on examples.
    pub fn watch_note(&self, language: Language) -> Option<&'static str> {
        let unknown = language.pick(
            "没有识别出这项作业的危险点。这不代表没有风险，请写明设备和作业内容，或现场辨识。",
            "No hazard of this job was recognised. That does not mean no risk: name the plant and the work, or assess it on site.",
        );
        let examples = language.pick(
            "危险点和措施为示例知识，以本单位规程和现场勘察为准。",
            "These hazards and controls are examples. Your safety code and the site survey prevail.",
        );
        if self.watch.is_empty() {
            Some(unknown)
        } else {
            self.watch.iter().any(|watch| watch.example).then_some(examples)
        }
    }

    /// The titles and lines of the sections that are read aloud after `watch`. Empty ones are left out.
    pub fn conditions(&self, language: Language) -> Vec<(&'static str, Vec<String>)> {
        let say = |zh, en| language.pick(zh, en);
        let mut sections: Vec<(_, Vec<_>)> = vec![
            (say("安全距离", "Safety distances"), self.distances.iter().map(|row| row.summary.clone()).collect()),
            (
                say(
                    "可能误动的关联设备（以现场图纸为准）",
                    "Linked devices that could be tripped (check the drawings)",
                ),
                self.linked.iter().map(DeviceLink::summary).collect(),
            ),
            (
                say("本等级的管控要求", "Duties of this level"),
                self.duties.iter().map(|duty| duty.text.clone()).collect(),
            ),
        ];
        sections.retain(|(_, lines)| !lines.is_empty());
        sections
    }

    /// The [conditions](Self::conditions), then the control measures and the clauses, as plain lines.
    pub fn instructions(&self, language: Language) -> Vec<(&'static str, Vec<String>)> {
        let control = |control: &Control| format!("□ {} [{}]", control.text, control.source);
        let clauses = self.clauses.iter().map(|clause| format!("{} “{}”", clause.citation, clause.quote));
        let mut sections = self.conditions(language);
        sections.push((language.pick("控制措施", "Control measures"), self.controls.iter().map(control).collect()));
        sections.push((language.pick("相关条款", "Clauses"), clauses.collect()));
        sections.retain(|(_, lines)| !lines.is_empty());
        sections
    }
}
