//! Reading the prose of a grading table's row, or a procedure's heading, as the conditions of rules.

use tailboard_text::{Folded, Span, VoltageRange, fold, voltages};

use crate::{Task, Word, read_tasks};
use tailboard_ontology::{GradingRule, Kind, Vocabulary};

/// The rules that `text` describes, one for each task and voltage, with no name or level yet.
///
/// It is read as a ticket is, so the same words as a ticket meet them.
pub fn conditions(vocabulary: &Vocabulary, text: &str) -> Vec<GradingRule> {
    let (mut read, mut ranges) = (Vec::new(), vec![VoltageRange::default()]);
    let mut tasks = read_tasks(vocabulary, text);
    spread_modes(&mut tasks);
    for task in tasks {
        let rule = rule_of(vocabulary, text, &task);
        if !task.names_work() && rule.wording.is_empty() {
            continue;
        }
        let stated = task.voltages.iter().chain(task.station.iter().filter(|_| task.voltages.is_empty()));
        // Unlike on a ticket, a voltage holds for the sentences after it: to drop it would widen the rule.
        if stated.clone().next().is_some() {
            ranges = stated.map(|voltage| voltage.range).collect();
        }
        for rule in ranges.iter().map(|&voltage| GradingRule { voltage, ..rule.clone() }) {
            if !read.contains(&rule) {
                read.push(rule);
            }
        }
    }
    read
}

/// Unlike on a ticket, a mode holds for the rest of its list, and a remark's for all that it follows: a mild rule for
/// dead work must not pass for one for any work.
fn spread_modes(tasks: &mut [Task<'_>]) {
    for at in 0..tasks.len() {
        let task = &tasks[at];
        if !task.modes.is_empty() {
            continue;
        }
        let goes_on = |last: &&Task<'_>| {
            last.sentence == task.sentence && !task.voltages.iter().any(|own| task.span.contains(own.span))
        };
        let listed = tasks[..at].last().filter(goes_on).into_iter().flat_map(|last| &last.modes);
        let is_remarked = |mode: &&Word<'_>| task.remarks.iter().any(|remark| remark.contains(mode.span));
        let remarked = tasks[at..].iter().flat_map(|later| &later.modes).filter(is_remarked);
        let modes = listed.chain(remarked).copied().collect();
        tasks[at].modes = modes;
    }
}

fn sorted(items: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort_unstable();
    items.dedup();
    items
}

fn rule_of(vocabulary: &Vocabulary, text: &str, task: &Task<'_>) -> GradingRule {
    let iris = |words: &[Word<'_>]| sorted(words.iter().map(|word| word.term.iri.clone()));
    // The rule for 主变套管更换 is about the bushing; the transformer only narrows it.
    let (whole, part) = task.equipment.split_at(task.equipment.len().saturating_sub(1));
    let is_anything = |word: &Word<'_>| vocabulary.stands_for_anything(word.term);
    let part = if part.iter().all(is_anything) && !task.acts.is_empty() { &[] } else { part };
    let narrows = |word: &&Word<'_>| {
        !part.iter().any(|part| part.span == word.span || vocabulary.is_a(&part.term.iri, &word.term.iri))
    };
    let wholes = whole.iter().chain(&task.context).filter(narrows).map(|word| word.term.label.zh.clone());
    // The rule for 倒塔抢修 is not that for any 抢修.
    let measures = task.quantities.iter().map(|measure| &measure.span).chain(&task.faults);
    let measures = measures.map(|span| fold(span.slice(text)));
    let mut rule = GradingRule {
        equipment: iris(part),
        acts: iris(&task.acts),
        modes: iris(&task.modes),
        positions: iris(&task.places),
        ..GradingRule::default()
    };
    // Unknown words beside known equipment and a known act narrow the rule. In place of either, they are the rule.
    let stand_in = rule.equipment.is_empty() && rule.positions.is_empty() || rule.acts.is_empty();
    // 低压 and the like name no work.
    let names_work = |words: &String| {
        stand_in && vocabulary.named(words).is_none_or(|term| !term.general || term.kind != Kind::Environment)
    };
    let (wording, narrowing): (Vec<_>, Vec<_>) = task.unread.iter().cloned().partition(names_work);
    rule.wording = sorted(wording);
    rule.qualifiers = sorted(wholes.chain(measures).chain(narrowing));
    (rule.exceptions, rule.unless) = excepted(vocabulary, text, &task.excluded);
    rule
}

/// What a remark such as 不含母差保护 or 500kV除外 rules out: the IRIs of terms, then exceptions in other words.
pub fn exceptions(vocabulary: &Vocabulary, remark: &str) -> (Vec<String>, Vec<String>) {
    let aside = format!("({remark})");
    let excluded: Vec<Span> = read_tasks(vocabulary, &aside).into_iter().flat_map(|task| task.excluded).collect();
    excepted(vocabulary, &aside, &excluded)
}

fn excepted(vocabulary: &Vocabulary, text: &str, excluded: &[Span]) -> (Vec<String>, Vec<String>) {
    let (mut terms, mut unless) = (Vec::new(), Vec::<String>::new());
    for words in excluded.iter().flat_map(|span| span.slice(text).split(['、', '及', '和', '或'])) {
        let folded = Folded::new(words);
        match (&vocabulary.find(&folded)[..], &voltages(&folded)[..]) {
            ([(_, term)], []) => terms.push(term.iri.clone()),
            _ if folded.as_str().starts_with('以') => {
                unless.last_mut().into_iter().for_each(|last| last.push_str(folded.as_str()))
            }
            _ => unless.push(folded.as_str().to_owned()),
        }
    }
    unless.retain(|words| !words.is_empty());
    (sorted(terms), sorted(unless))
}
