//! A clause read as polarity, action and object.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use tailboard_ontology::Kind;
use tailboard_reader::{Negation, Polarity, TermMention};
use tailboard_text::{Folded, Span};

use super::clause::Clause;
use super::pattern;

/// Words that turn from what was left out to what was done instead.
static TURN: LazyLock<Regex> = LazyLock::new(|| pattern("[就即便而但却仍时后前]|导致|造成|直接|擅自|进行|从事"));

/// What may stand between the parts of a behaviour without changing it.
static PADDING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"^(?:[有已经也均都还的上被做对了 ]|部[分份]|个别|一[个处组]|进行|开展|组织|采取|定期|及时|按时|按照?(?:规定|要求)|"#,
        r#"任何|明显|处于|出现|存在|相关|"[^"]*"|the|an?)*$"#,
    ))
});

/// What may follow a behaviour that is complete.
static CLOSE: LazyLock<Regex> = LazyLock::new(|| {
    pattern("^(?:$|[、和及或就即便而但仍等了 ]|的?(?:现象|情况)|状态|手续|作业|工作|上岗|导致|造成|直接|擅自|进行)")
});

/// How a fault is put.
#[derive(Clone, Copy, Debug)]
pub(super) enum Form<'a> {
    /// A step that was left out, done badly or done at all: 未验电, 佩戴不规范, 跨越遮栏.
    Step(TermMention<'a>),
    /// A thing that is not there: 无工作票, 未做绝缘遮蔽.
    Absent,
    /// A thing in a bad state: 灭火器过期.
    State,
    /// A step left out that the vocabulary has no word for: 应急灯不亮.
    OtherStep(Span),
}

/// Polarity, action and object, as far as the text gives them.
#[derive(Clone, Debug)]
pub(super) struct Fault<'a> {
    pub negation: Option<Negation>,
    pub form: Form<'a>,
    /// The likeliest object first.
    pub things: Vec<TermMention<'a>>,
}

impl<'a> Fault<'a> {
    pub fn polarity(&self) -> Option<Polarity> {
        self.negation.map(|negation| negation.polarity)
    }

    /// The word that a match of this fault must cover, and that no other match may.
    pub fn anchor(&self) -> Span {
        match self.form {
            Form::Step(verb) => verb.span,
            _ => self.things[0].span,
        }
    }

    /// What the step was done to. Who did it and where are not that.
    pub fn object(&self) -> Option<&TermMention<'a>> {
        let is_setting = |thing: &TermMention<'_>| {
            let ahead = thing.span < self.anchor() && self.negation.is_some();
            ahead && (thing.term.general || matches!(thing.term.kind, Kind::Role | Kind::Place))
        };
        self.things.first().filter(|thing| !is_setting(thing))
    }
}

impl<'a> Clause<'a> {
    /// One fault for each term that a cue governs, and one without polarity for each other verb.
    pub fn faults(&self) -> Vec<Fault<'a>> {
        let mut faults = Vec::new();
        for (at, &found) in self.terms.iter().enumerate() {
            match found.negation.filter(|negation| self.finding.contains(negation.cue)) {
                Some(Negation { polarity: Polarity::Forbidden, .. }) => {}
                negation if found.term.is_verb || found.term.kind == Kind::AccidentType && negation.is_none() => {
                    let things = self.objects(at, negation);
                    // In 未办理工作票终结手续 it is the last verb that was left out.
                    let last = self.terms.last().filter(|last| {
                        let follows = things.first().is_some_and(|thing| thing.span.end == last.span.start);
                        let closes = ["", "手续"].contains(&self.words(last.span.end, self.finding.end));
                        negation.is_some()
                            && last.term.kind == Kind::Action
                            && last.span > found.span
                            && follows
                            && closes
                    });
                    let step = |&verb| Fault { negation, form: Form::Step(verb), things: things.clone() };
                    faults.extend(last.into_iter().chain([&found]).map(step));
                }
                Some(negation) => faults.push(self.fault_of_thing(at, negation)),
                None => {}
            }
        }
        if faults.iter().all(|fault| fault.negation.is_none()) {
            faults.extend(self.bad_state());
        }
        faults
    }

    /// A word for a bad state that negates nothing, and so is no cue, after the thing that it is said of: 吊带磨损.
    fn bad_state(&self) -> Option<Fault<'a>> {
        static STATE: LazyLock<Regex> =
            LazyLock::new(|| pattern("磨损|断股|破皮|破洞|破裂|开裂|裂纹|故障|不一致|作废|不可靠|松脱|松垮|坏"));
        let words = Folded::new(self.finding.slice(self.text));
        let cue = words.span(STATE.find(words.as_str())?.range()).shifted(self.finding.start);
        let at = self.terms.iter().rposition(|found| found.span.start < cue.end && !found.term.is_verb)?;
        let gap = self.words(self.terms[at].span.end, cue.start);
        let is_said_of_it =
            self.terms[at].span.end <= cue.start && gap.chars().count() <= 6 && !gap.contains(['无', '未', '没', '不']);
        is_said_of_it.then(|| self.fault_of_thing(at, Negation { cue, polarity: Polarity::Wrong }))
    }

    fn fault_of_thing(&self, at: usize, negation: Negation) -> Fault<'a> {
        let (cue, mut thing) = (negation.cue, self.terms[at]);
        let mut rest = Span::new(cue.end, self.finding.end);
        if cue < thing.span {
            // A later item of a list shares the first one's words.
            rest.end =
                self.terms.iter().find(|first| first.span > cue).map_or(thing.span.start, |first| first.span.start);
            // What 无灭火器检查记录 lacks is the record.
            for &next in self.terms[at + 1..].iter().take_while(|next| !next.term.is_verb) {
                thing = if next.span.start == thing.span.end { next } else { break };
            }
        }
        let rest_words = self.folded.slice(rest);
        let is_light = ["", "有", "做", "加", "见", "采取", "任何", "明显", " ", " a "].contains(&rest_words);
        let form = match negation.polarity {
            Polarity::Wrong => Form::State,
            _ if is_light || ["缺失", "丢失", "遗漏"].contains(&self.folded.slice(cue)) => Form::Absent,
            _ => Form::OtherStep(rest),
        };
        // The state of a part is that of its whole (地线线夹松动), and 与现场不符 is said of what stands before.
        let is_whole = |whole: &&TermMention<'_>| {
            let is_part = thing.term.kind == Kind::Equipment
                && ["", "的"].contains(&self.words(whole.span.end, thing.span.start));
            matches!(form, Form::State)
                && !whole.term.is_verb
                && (is_part || self.words(whole.span.end, thing.span.start).contains('与'))
        };
        let wholes = self.terms[..at].iter().rev().filter(is_whole).copied();
        Fault { negation: Some(negation), form, things: [thing].into_iter().chain(wholes).collect() }
    }

    /// The things after a verb, last first; failing those, the things before it, nearest first.
    fn objects(&self, at: usize, negation: Option<Negation>) -> Vec<TermMention<'a>> {
        let is_thing = |found: &TermMention<'_>| !found.term.is_verb && found.term.kind != Kind::AccidentType;
        let verb = self.terms[at].span;
        let (mut things, mut end) = (Vec::new(), verb.end);
        for found in &self.terms[at + 1..] {
            let own_cue = found.negation.is_some() && found.negation != negation;
            let after_cue = negation.is_some_and(|negation| verb < negation.cue && negation.cue < found.span);
            // A verb ahead of the first thing only describes it: 未退出启动失灵压板.
            let next_step = !is_thing(found) && (!things.is_empty() || found.span.start > end);
            if own_cue || after_cue || next_step || TURN.is_match(self.words(end, found.span.start)) {
                break;
            }
            things.extend(Some(*found).filter(is_thing));
            end = found.span.end;
        }
        things.reverse();
        if things.iter().all(|found| found.term.general) {
            things.extend(self.terms[..at].iter().rev().copied().filter(is_thing));
        }
        things
    }

    /// The words of a fault, if they are a phrase that stands by itself. 点检表未签名 is not simply 未签名.
    pub fn phrase(&self, fault: &Fault<'a>) -> Option<Span> {
        let cue = fault.negation.map(|negation| negation.cue);
        let own_words = match fault.form {
            Form::OtherStep(words) if words.len() > 4 => return None,
            Form::OtherStep(words) => Some(words),
            _ => None,
        };
        let object = fault.object().map(|thing| thing.span);
        let parts = [cue, own_words, Some(fault.anchor()), object].into_iter().flatten().sorted().dedup().collect_vec();
        let (first, last) = (parts[0], parts[parts.len() - 1]);
        let is_padded = parts.iter().tuple_windows().all(|(a, b)| PADDING.is_match(self.words(a.end, b.start)));
        let step_follows = object == Some(last)
            && self.terms.iter().any(|next| next.term.kind == Kind::Act && next.span.start == last.end);
        let is_closed = step_follows || CLOSE.is_match(self.words(last.end, self.finding.end));
        let is_compared =
            object == Some(first) && self.words(self.span.start, first.start).ends_with(['与', '和', '距']);
        let state = if self.words(last.end, self.finding.end).starts_with("状态") { 2 } else { 0 };
        (is_padded && is_closed && !is_compared && (object.is_some() || self.opens_at(first.start)))
            .then_some(Span::new(first.start, last.end + state))
    }

    /// Whether what stands before this offset is at most who, when or where, and so no thing that a step was done to.
    pub fn opens_at(&self, at: usize) -> bool {
        let lead_in = self.words(self.core().start, at).trim_end_matches(['也', '均', '都', '还']);
        lead_in.is_empty()
            || lead_in.ends_with(['前', '后', '时', '中', '间', '、', '员', '工', '人', '场', ' '])
            || self.terms.iter().any(|before| before.span.end == at && before.term.kind != Kind::Document)
    }

    /// A phrase in one wording, whichever way round the text has it: 灭火器没有点检 is 未检查灭火器.
    pub fn phrase_key(&self, fault: &Fault<'a>) -> String {
        let cue = fault.negation.map_or("", |negation| self.folded.slice(negation.cue));
        let object = fault.object().map_or("", |thing| self.name(thing));
        match (fault.form, fault.polarity()) {
            (Form::Step(verb), None) => format!("{}{object}", self.name(&verb)),
            (Form::Step(verb), Some(Polarity::Omitted)) => format!("未{}{object}", self.name(&verb)),
            (Form::Step(verb), _) => format!("{object}{}{cue}", self.name(&verb)),
            (Form::Absent, _) => format!("无{object}"),
            (Form::State, _) => format!("{object}{}", if ["破损", "坏"].contains(&cue) { "损坏" } else { cue }),
            (Form::OtherStep(words), _) => {
                let cue = if ["没有", "没"].contains(&cue) { "未" } else { cue };
                format!("{object}{cue}{}", self.folded.slice(words).trim_end_matches('了'))
            }
        }
    }
}
