//! From pieces to tasks: what a ticket writes once, its tasks share.
//!
//! A fact that could lower a level never passes from one sentence's task to another's, so that adding a task to a
//! ticket leaves the others as they were.

use std::sync::LazyLock;

use regex::Regex;
use tailboard_text::{Span, Voltage, VoltageMention};

use super::marks::{Joint, Marked, is_a, patterns};
use super::pieces::Piece;
use super::{Task, Word};
use crate::Vocabulary;
use crate::ns::term;

patterns! {
    /// The end of a clause that says in what state some plant is left: 保护退出, 线路运行.
    STATE = "(?:退出|停用|运行|在运|备用)$";
    /// Words of a clause that describes, instructs or asks, and so is no further work even if it names equipment.
    COMMENT = concat!(
        "^[该本此].{0,6}[为是]|^[须应]|正值|处于|带有|属于|必须|应当|注意|确保|防止|做好|不符|什么|哪|吗|几级|怎么|如何|多少|",
        r"\b(?:what|which|how|must|should)\b"
    );
    /// Words of a clause about the job's circumstances. Beside equipment they could be part of unknown work.
    CIRCUMSTANCE = "调度|汇报|通知|期间|存在|要求|负责人|联系人|电话|时间|日期|工期|单位|班组|风险|天气|复杂|[0-9]+[月日时点]";
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Work,
    /// It stands before a colon and speaks for all that follows.
    Heading,
    Remark,
}

pub(super) fn tasks<'a>(vocabulary: &'a Vocabulary, marked: &Marked<'a>, mut pieces: Vec<Piece<'a>>) -> Vec<Task<'a>> {
    for sentence in pieces.chunk_by_mut(|_, next| next.opening != Joint::Sentence) {
        let span = Span::new(sentence[0].task.span.start, sentence[sentence.len() - 1].task.span.end);
        sentence.iter_mut().for_each(|piece| piece.task.sentence = span);
    }
    complete_ellipses(vocabulary, marked, &mut pieces);
    let roles: Vec<Role> = (0..pieces.len()).map(|at| role(vocabulary, marked, &pieces, at)).collect();
    let mut speaks_for_all = Vec::new();
    for sentence in pieces.chunk_by(|piece, next| piece.task.sentence == next.task.sentence) {
        let roles = &roles[speaks_for_all.len()..][..sentence.len()];
        let has_work = roles.contains(&Role::Work);
        speaks_for_all.extend(roles.iter().map(|&role| role == Role::Heading || !has_work));
    }
    let ticket = Ticket { vocabulary, pieces, roles, speaks_for_all };
    let mut tasks: Vec<(usize, Task<'a>)> = Vec::new();
    for at in ticket.work() {
        let mut task = ticket.pieces[at].task.clone();
        ticket.share_equipment_and_acts(at, &mut task);
        ticket.share_voltage(at, &mut task, tasks.last().map(|(_, last)| last));
        settle_equipment(vocabulary, marked, &mut task);
        tasks.push((at, task));
    }
    ticket.share_modes(&mut tasks);
    let mut tasks: Vec<_> = tasks.into_iter().map(|(_, task)| task).collect();
    // The two halves of 母差保护，更换 have each borrowed the other.
    tasks.dedup_by(|task, last| {
        let spans = |task: &Task<'_>| {
            task.words()
                .map(|word| word.span)
                .chain(task.voltages.iter().map(|voltage| voltage.span))
                .collect::<Vec<_>>()
        };
        let is_twin = !task.acts.is_empty() && spans(task) == spans(last);
        if is_twin {
            last.span.end = task.span.end;
            last.unread.append(&mut task.unread);
            last.quantities.append(&mut task.quantities);
        }
        is_twin
    });
    if tasks.is_empty() {
        tasks.push(ticket.whole(marked));
    }
    for task in &mut tasks {
        let spans = task.words().map(|word| word.span).filter(|span| !task.span.contains(*span));
        let spans = [task.span].into_iter().chain(spans).chain(task.remarks.iter().copied());
        task.wording = spans.map(|span| marked.text.slice(span)).collect::<Vec<_>>().join(" ");
    }
    tasks
}

/// In 母线、主变保护 and 差动及后备保护 the first item borrows the end of the second.
fn complete_ellipses<'a>(vocabulary: &'a Vocabulary, marked: &Marked<'a>, pieces: &mut [Piece<'a>]) {
    let mut ending = "";
    for piece in pieces.iter_mut().rev() {
        let task = &mut piece.task;
        let words = marked.text.slice(task.span);
        if piece.closing != Joint::List
            || !task.acts.is_empty() && !task.equipment.is_empty() && !ends_in_equipment(task)
        {
            ending = "";
        }
        let tails = |text: &str, most| text.char_indices().rev().take(most).map(|(at, _)| at).collect::<Vec<_>>();
        let stems = tails(words, 6).into_iter().rev().map(|start| &words[start..]);
        let stems = stems.chain(task.equipment.last().map(|word| marked.text.slice(word.span)));
        let joined = stems.flat_map(|stem| {
            tails(ending, 4).into_iter().skip(1).map(move |from| format!("{stem}{}", &ending[from..]))
        });
        let completed =
            joined.filter_map(|name| vocabulary.named(&name)).find(|term| term.kind == crate::Kind::Equipment);
        if let Some(term) = completed {
            let span = task.equipment.last().map_or(task.span, |word| word.span);
            task.equipment.push(Word { span, term });
            task.unread.retain(|word| !words.ends_with(word.as_str()));
        } else if let Some(word) = task.equipment.last() {
            ending = marked.text.slice(word.span);
        }
    }
}

fn ends_in_equipment(task: &Task<'_>) -> bool {
    task.equipment.last().is_some_and(|word| word.span.end == task.span.end)
}

fn role(vocabulary: &Vocabulary, marked: &Marked<'_>, pieces: &[Piece<'_>], at: usize) -> Role {
    let piece = &pieces[at];
    let task = &piece.task;
    let words = marked.text.slice(task.span);
    if !task.acts.is_empty() {
        return Role::Work;
    }
    if piece.closing == Joint::Colon {
        return Role::Heading;
    }
    let rest = pieces[at..].iter().take(16).enumerate();
    let mut listed = rest.take_while(|(after, next)| *after == 0 || next.opening <= Joint::List).map(|(_, next)| next);
    let awaits_act = listed.any(|next| !next.task.acts.is_empty());
    let is_live = task.modes.iter().any(|mode| is_a(vocabulary, mode.term, term::NOT_DE_ENERGISED));
    let is_live_work = is_live
        && (words.ends_with("作业") || words.ends_with("工作"))
        && (!task.voltages.is_empty() || task.span == task.sentence);
    let is_near = task.modes.iter().any(|mode| is_a(vocabulary, mode.term, term::NEAR_LIVE));
    let only_says_mode =
        piece.doubtful && !piece.has_step || is_near || !task.modes.is_empty() && task.unread.is_empty();
    let follows_label = at > 0 && pieces[at - 1].closing == Joint::Colon && piece.opening != Joint::Sentence && {
        let label = &pieces[at - 1];
        label.circumstantial || is_remark(marked, &label.task)
    };
    let only_excludes = !task.excluded.is_empty() && task.unread.is_empty();
    // Plant with a voltage of its own is work even among a remark's words.
    let names_plant = !task.voltages.is_empty() && !task.equipment.is_empty();
    let describes = only_says_mode
        || (follows_label
            || only_excludes
            || piece.opening == Joint::Comma && STATE.is_match(words)
            || is_remark(marked, task))
            && !names_plant;
    let is_work = if task.equipment.is_empty() {
        let is_circumstance = piece.circumstantial && !piece.has_step && piece.unknown_characters < 3;
        let is_aside = piece.opening == Joint::Aside && !piece.has_step;
        !(task.unread.is_empty() || describes || is_circumstance || is_aside || names_only_a_site(task, words))
    } else {
        awaits_act || !describes
    };
    if is_work || is_live_work { Role::Work } else { Role::Remark }
}

fn is_remark(marked: &Marked<'_>, task: &Task<'_>) -> bool {
    let words = marked.text.slice(task.span);
    COMMENT.is_match(words) || task.equipment.is_empty() && CIRCUMSTANCE.is_match(words)
}

/// A clause such as 松风变电站 or 松风变.
fn names_only_a_site(task: &Task<'_>, words: &str) -> bool {
    task.places.last().is_some_and(|place| place.span.end == task.span.end) || words.ends_with(['变', '站', '局'])
}

/// Joins a compound that other words have parted (主变第三套保护), and tells the plant from its secondary equipment.
fn settle_equipment<'a>(vocabulary: &'a Vocabulary, marked: &Marked<'a>, task: &mut Task<'a>) {
    for at in (1..task.equipment.len()).rev() {
        let (first, second) = (task.equipment[at - 1], task.equipment[at]);
        let name = [first, second].map(|word| marked.text.slice(word.span)).concat();
        if let Some(term) =
            vocabulary.named(&name).filter(|term| term.kind == first.term.kind && first.span < second.span)
        {
            task.equipment.splice(at - 1..=at, [Word { span: Span::new(first.span.start, second.span.end), term }]);
        }
    }
    let all = task.equipment.clone();
    let is_secondary = |word: &Word<'_>| is_secondary(vocabulary, word);
    let acts = &task.acts;
    let is_context = |word: &Word<'_>| {
        let unparted = |later: &Word<'_>| !acts.iter().any(|act| word.span < act.span && act.span < later.span);
        !is_secondary(word) && all.iter().any(|later| word.span < later.span && is_secondary(later) && unparted(later))
    };
    task.context.extend(task.equipment.extract_if(.., |word| is_context(word)));
    // 保护 and 装置 add nothing to 母差保护.
    let says_more = |vague: &Word<'_>, other: &Word<'_>| {
        !other.term.general && (vague.term.broader.is_empty() || vocabulary.is_a(&other.term.iri, &vague.term.iri))
    };
    let kept = task.equipment.clone();
    task.equipment.retain(|word| !(word.term.general && kept.iter().any(|other| says_more(word, other))));
    // A line that is only named is what is worked on if nothing else is, known or not.
    if task.equipment.is_empty() && task.unread.is_empty() {
        task.equipment = std::mem::take(&mut task.context);
    }
    // The 220V of a protection's supply is not the voltage that its work is graded by.
    if task.equipment.iter().any(is_secondary) {
        task.voltages.retain(|voltage| !is_low(voltage));
    }
    if task.voltages.iter().any(|voltage| task.span.contains(voltage.span) && !is_low(voltage)) {
        task.station = None;
    }
}

fn is_secondary(vocabulary: &Vocabulary, word: &Word<'_>) -> bool {
    is_a(vocabulary, word.term, term::SECONDARY_EQUIPMENT)
}

fn is_low(voltage: &VoltageMention) -> bool {
    voltage.range.max.is_some_and(|max| max < Voltage::from_kilovolts(1.0))
}

fn is_distribution(voltage: &VoltageMention) -> bool {
    voltage.range.max.is_some_and(|max| max <= Voltage::from_kilovolts(20.0))
}

struct Ticket<'a> {
    vocabulary: &'a Vocabulary,
    pieces: Vec<Piece<'a>>,
    roles: Vec<Role>,
    /// For each piece, whether it is a heading or its sentence holds no work.
    speaks_for_all: Vec<bool>,
}

impl<'a> Ticket<'a> {
    fn work(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.pieces.len()).filter(|&at| self.roles[at] == Role::Work)
    }

    /// The pieces before `at`, nearest first, as far as no joint is firmer than `reach`.
    fn back(&self, at: usize, reach: Joint) -> impl Iterator<Item = usize> {
        (0..at).rev().take_while(move |&before| self.pieces[before + 1].opening <= reach)
    }

    fn ahead(&self, at: usize, reach: Joint) -> impl Iterator<Item = usize> {
        (at + 1..self.pieces.len()).take_while(move |&after| self.pieces[after].opening <= reach)
    }

    fn heading(&self, at: usize) -> Option<&Task<'a>> {
        (0..at).rev().find(|&before| self.roles[before] == Role::Heading).map(|before| &self.pieces[before].task)
    }

    fn share_equipment_and_acts(&self, at: usize, task: &mut Task<'a>) {
        let piece = |at: usize| &self.pieces[at];
        let has_acts = |at: &usize| !piece(*at).task.acts.is_empty();
        let has_equipment = |at: &usize| !(piece(*at).task.equipment.is_empty() && piece(*at).task.context.is_empty());
        if task.acts.is_empty() && !task.equipment.is_empty() && !piece(at).has_step {
            // A bare act may follow a comma or a line break: 母差保护，更换.
            let bare =
                (at + 1 < self.pieces.len()).then_some(at + 1).filter(|next| has_acts(next) && !has_equipment(next));
            let next = self.ahead(at, Joint::List).find(has_acts).filter(|&next| !piece(next).leads_with_act());
            let last = self.back(at, Joint::List).find(has_acts);
            let last = last.filter(|&last| next.is_none() && task.unread.is_empty() || piece(last).leads_with_act());
            // In 主变、母线更换、改造 each act is each item's.
            let is_bare = |at: &usize| has_acts(at) && !has_equipment(at) && piece(*at).task.unread.is_empty();
            let before = last
                .into_iter()
                .flat_map(|last| [last].into_iter().chain(self.back(last, Joint::List).take_while(is_bare)));
            let after = next
                .or(bare)
                .into_iter()
                .flat_map(|next| [next].into_iter().chain(self.ahead(next, Joint::List).take_while(is_bare)));
            task.acts.extend(before.chain(after).flat_map(|from| &piece(from).task.acts));
            if let Some(from) = next.or(bare).filter(|_| task.modes.is_empty()) {
                let shared = &piece(from).task;
                let after_its_equipment = |mode: &&Word<'a>| shared.equipment.iter().all(|word| word.span < mode.span);
                task.modes
                    .extend(shared.modes.iter().filter(after_its_equipment).filter(|_| shared.voltages.is_empty()));
            }
        }
        // An act with an unknown object of its own must not pass for work on its neighbour's.
        if task.equipment.is_empty() && task.unread.is_empty() && task.context.is_empty() && !task.acts.is_empty() {
            let next = self.ahead(at, Joint::List).find(has_equipment);
            let next = next.filter(|next| piece(*next).leads_with_act() || !has_acts(next));
            let awaiting = at.checked_sub(1).filter(|last| self.roles[*last] == Role::Work && !has_acts(last));
            let last = self.back(at, Joint::Comma).find(has_equipment).or(awaiting);
            for from in last.filter(|_| task.voltages.is_empty()).into_iter().chain(next) {
                task.equipment.extend(&piece(from).task.equipment);
                task.context.extend(&piece(from).task.context);
            }
        }
        if let Some(heading) = self.heading(at) {
            if task.equipment.is_empty() && !task.unread.is_empty() {
                task.context.extend(&heading.equipment);
            } else {
                task.equipment.splice(..0, heading.equipment.iter().copied());
            }
            task.context.extend(&heading.context);
        }
    }

    fn share_voltage(&self, at: usize, task: &mut Task<'a>, last: Option<&Task<'a>>) {
        let piece = |at: usize| &self.pieces[at].task;
        let earlier = || self.back(at, Joint::Colon).chain((0..at).rev().filter(|&from| self.speaks_for_all[from]));
        let later = || self.ahead(at, Joint::Comma).filter(|&from| self.roles[from] == Role::Remark);
        task.station = task.station.or_else(|| earlier().chain(later()).find_map(|from| piece(from).station));
        if task.voltages.iter().any(|voltage| !is_low(voltage)) {
            return;
        }
        let is_bare = |from: &usize| piece(*from).equipment.is_empty() && piece(*from).modes.is_empty();
        let follows_its_equipment = last.is_some_and(|last| last.acts.iter().any(|act| task.span.contains(act.span)));
        let inherited =
            last.filter(|last| last.sentence == task.sentence || follows_its_equipment).map(|last| &last.voltages);
        // Most stations have a 10kV side, so in 10kV电容器检修，主变保护更换 it says nothing of the second task.
        let may_be_higher = |word: &Word<'a>| {
            [term::PROTECTION, term::MAIN_TRANSFORMER].into_iter().any(|kind| is_a(self.vocabulary, word.term, kind))
        };
        let stands_alone =
            !follows_its_equipment && !piece(at).acts.is_empty() && piece(at).equipment.iter().any(may_be_higher);
        let passes = |voltages: &[VoltageMention]| !stands_alone || !voltages.iter().all(is_distribution);
        let inherited = inherited.filter(|voltages| passes(voltages));
        let reaches = |from: &usize| self.roles[*from] != Role::Work || passes(&piece(*from).voltages);
        let stated = earlier().filter(reaches).chain(later().filter(is_bare)).map(|from| &piece(from).voltages);
        let nearest = stated.chain(inherited).find(|voltages| voltages.iter().any(|voltage| !is_low(voltage)));
        task.voltages.extend(nearest.or(inherited.filter(|_| task.voltages.is_empty())).into_iter().flatten());
    }

    fn share_modes(&self, tasks: &mut [(usize, Task<'a>)]) {
        let is_dead = |mode: &Word<'a>| is_a(self.vocabulary, mode.term, term::DE_ENERGISED);
        let ranges = |task: &Task<'a>| task.voltages.iter().map(|voltage| voltage.range).collect::<Vec<_>>();
        for at in 1..tasks.len() {
            let (last, (own, task)) = (tasks[at - 1].1.clone(), &mut tasks[at]);
            if last.sentence == task.sentence && task.modes.is_empty() && self.pieces[*own].task.voltages.is_empty() {
                // One plant's outage says nothing of the plant behind another task's protection.
                let is_own = |word: &Word<'a>| task.span.contains(word.span);
                let is_other_work = task.acts.iter().all(is_own)
                    && task.equipment.iter().any(|word| is_own(word) && is_secondary(self.vocabulary, word));
                task.modes = last.modes.into_iter().filter(|mode| !(is_other_work && is_dead(mode))).collect();
            }
        }
        let stated: Vec<bool> = tasks.iter().map(|(at, _)| !self.pieces[*at].task.modes.is_empty()).collect();
        let voltages: Vec<_> = tasks.iter().map(|(_, task)| ranges(task)).collect();
        for from in (0..self.pieces.len()).filter(|&from| self.roles[from] != Role::Work) {
            let piece = &self.pieces[from];
            let remark = &piece.task;
            let next = tasks.partition_point(|(at, _)| *at < from);
            let in_sentence = |at: &usize| tasks.get(*at).is_some_and(|(_, task)| task.sentence == remark.sentence);
            let anchor = next.checked_sub(1).into_iter().chain([next]).find(in_sentence);
            let is_heading = self.roles[from] == Role::Heading;
            let listed: Vec<usize> = self.back(from, Joint::List).collect();
            for (index, (at, task)) in tasks.iter_mut().enumerate() {
                let reaches = match anchor {
                    _ if is_heading => self.heading(*at).is_some_and(|heading| heading.span == remark.span),
                    None => true,
                    Some(_) if piece.opening == Joint::Aside && !listed.is_empty() => listed.contains(at),
                    Some(_) => task.sentence == remark.sentence,
                };
                if !reaches {
                    continue;
                }
                let same_plant = match (remark.voltages.is_empty(), anchor) {
                    (false, _) => ranges(remark) == voltages[index],
                    (true, Some(anchor)) => is_heading || voltages[anchor] == voltages[index],
                    (true, None) => true,
                };
                let is_its_plant = remark.equipment.iter().all(|plant| self.is_plant_of(plant, task));
                let same_plant = same_plant && is_its_plant;
                let holds = |mode: &&Word<'a>| !is_dead(mode) || same_plant && !stated[index];
                // 母线带电 beside work on a disconnector tells of a live neighbour, not of live work.
                let as_neighbour = |mode: &Word<'a>| match self.vocabulary.get(term::NEAR_LIVE.as_str()) {
                    Some(term) if !is_its_plant && mode.term.iri == term::LIVE.as_str() => Word { term, ..*mode },
                    _ => *mode,
                };
                task.modes.extend(remark.modes.iter().filter(holds).map(as_neighbour));
                // Plant left live nearby sets the voltage of the hazard, and 110kV、220kV母差保护 has both.
                let is_listed = remark.modes.is_empty() && self.back(*at, Joint::List).any(|before| before == from)
                    || remark.modes.is_empty() && listed.contains(at);
                if is_listed || !task.voltages.is_empty() && remark.modes.iter().any(|mode| !is_dead(mode)) {
                    task.voltages.extend(remark.voltages.iter().filter(|voltage| !is_low(voltage)));
                    task.voltages.dedup();
                }
                task.remarks.push(remark.span);
                task.places.extend(&remark.places);
                task.quantities.extend(&remark.quantities);
                task.excluded.extend(&remark.excluded);
            }
        }
    }

    /// Whether the outage of `plant` is the task's: that of 主变 is for 主变保护定检, but not for 母差保护定检.
    fn is_plant_of(&self, plant: &Word<'a>, task: &Task<'a>) -> bool {
        let (vocabulary, kind) = (self.vocabulary, plant.term);
        let is_named = |word: &Word<'a>| {
            vocabulary.is_a(&word.term.iri, &kind.iri)
                || kind.spellings().any(|name| word.term.spellings().any(|own| own.starts_with(name)))
        };
        let is_on_the_line =
            is_a(vocabulary, kind, term::LINE) && !task.equipment.iter().any(|word| is_secondary(vocabulary, word));
        kind.general
            || is_a(vocabulary, kind, term::BAY)
            || is_on_the_line
            || task.context.iter().chain(&task.equipment).any(is_named)
    }

    /// A ticket without any work, as one task of all that it does say.
    fn whole(&self, marked: &Marked<'a>) -> Task<'a> {
        let span = Span::new(0, marked.length);
        let mut whole = Task { span, sentence: span, ..Task::default() };
        for Piece { task, .. } in &self.pieces {
            whole.equipment.extend(task.equipment.iter().chain(&task.context));
            whole.modes.extend(&task.modes);
            whole.places.extend(&task.places);
            whole.voltages.extend(&task.voltages);
            whole.station = whole.station.or(task.station);
            whole.quantities.extend(&task.quantities);
            whole.excluded.extend(&task.excluded);
            whole.unread.extend(task.unread.iter().cloned());
        }
        whole
    }
}
