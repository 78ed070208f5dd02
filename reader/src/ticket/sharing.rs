//! From pieces to tasks: the equipment, acts and faults that a ticket writes once, its tasks share.

use itertools::Itertools;
use tailboard_text::Span;

use super::context::Placed;
use super::marks::{Joint, Marked};
use super::pieces::Piece;
use super::plant::settle_equipment;
use super::roles::{self, Role};
use super::{Task, Word, faults};
use tailboard_ontology::Vocabulary;

pub(super) fn tasks<'a>(marked: &Marked<'a>, mut pieces: Vec<Piece<'a>>) -> Vec<Task<'a>> {
    let vocabulary = marked.vocabulary;
    for sentence in pieces.chunk_by_mut(|_, next| next.opening != Joint::Sentence) {
        let span = Span::new(sentence[0].task.span.start, sentence[sentence.len() - 1].task.span.end);
        sentence.iter_mut().for_each(|piece| piece.task.sentence = span);
    }
    complete_ellipses(vocabulary, marked, &mut pieces);
    let roles = roles::assign(marked, &mut pieces);
    let mut speaks_for_all = Vec::new();
    for sentence in pieces.chunk_by(|piece, next| piece.task.sentence == next.task.sentence) {
        let roles = &roles[speaks_for_all.len()..][..sentence.len()];
        let has_work = roles.contains(&Role::Work);
        speaks_for_all.extend(roles.iter().map(|&role| role == Role::Heading || !has_work));
    }
    let ticket = Ticket { vocabulary, marked, pieces, roles, speaks_for_all };
    let task = |at: usize| {
        let mut task = ticket.pieces[at].task.clone();
        ticket.share_equipment_and_acts(at, &mut task);
        settle_equipment(vocabulary, marked, &mut task, ticket.pieces[at].has_other_object);
        (at, task)
    };
    // A text that names no act at all, such as a defect's description, orders no work on its faults.
    let has_acts = ticket.pieces.iter().any(|piece| !piece.task.acts.is_empty());
    let with_faults = |Placed { at, mut task, same_plant_as, .. }: Placed<'a>| {
        task.is_on_earlier_plant = same_plant_as.is_some();
        task.station_sort =
            ticket.station(at).map(|station| (marked.text.slice(station.sort).to_owned(), station.kind));
        if has_acts {
            ticket.share_faults(at, &mut task);
            faults::follow_up(vocabulary, marked, &mut task);
        }
        task
    };
    let mut tasks: Vec<_> =
        ticket.share_context(ticket.work().map(task).collect()).into_iter().map(with_faults).collect();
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
            last.ends_unknown |= task.ends_unknown;
            last.unread.append(&mut task.unread);
            last.measures.append(&mut task.measures);
        }
        is_twin
    });
    if tasks.is_empty() {
        tasks.push(ticket.whole());
    }
    let low_voltages = marked.low_voltages();
    for task in &mut tasks {
        if task.voltages.is_empty() {
            task.voltages.extend(low_voltages.iter().find(|low| task.span.contains(low.span)));
        }
        task.own_words = marked.work_words(task.span);
        task.remark_words = task.remarks.iter().map(|&remark| marked.work_words(remark)).join("|");
        let spans = task
            .words()
            .map(|word| word.span)
            .chain(task.faults.iter().copied())
            .filter(|span| !task.span.contains(*span));
        let spans = [task.span].into_iter().chain(spans).chain(task.remarks.iter().copied());
        task.wording = spans.map(|span| marked.text.slice(span)).collect::<Vec<_>>().join(" ");
    }
    tasks
}

/// In 母线、主变保护 and 差动及后备保护 the first item borrows the end of the second.
fn complete_ellipses<'a>(vocabulary: &'a Vocabulary, marked: &Marked<'a>, pieces: &mut [Piece<'a>]) {
    let (mut ending, mut next_has_acts) = ("", false);
    for piece in pieces.iter_mut().rev() {
        let task = &mut piece.task;
        let words = marked.text.slice(task.span);
        if piece.closing != Joint::List
            || !task.acts.is_empty() && !task.equipment.is_empty() && (next_has_acts || !ends_in_equipment(task))
        {
            ending = "";
        }
        next_has_acts = !task.acts.is_empty();
        let tails = |text: &str, most| text.char_indices().rev().take(most).map(|(at, _)| at).collect::<Vec<_>>();
        let stems = tails(words, 6).into_iter().rev().map(|start| &words[start..]);
        let stems =
            stems.chain(task.equipment.last().filter(|_| !task.ends_unknown).map(|word| marked.text.slice(word.span)));
        let joined = stems.flat_map(|stem| {
            tails(ending, 4).into_iter().skip(1).map(move |from| format!("{stem}{}", &ending[from..]))
        });
        let completed = joined
            .filter_map(|name| vocabulary.named(&name))
            .find(|term| term.kind == tailboard_ontology::Kind::Equipment);
        if let Some(term) = completed {
            let span = task.equipment.last().map_or(task.span, |word| word.span);
            task.equipment.push(Word { span, term });
            task.ends_unknown = false;
            task.unread.retain(|word| !words.ends_with(word.as_str()));
        } else if let Some(word) = task.equipment.last() {
            ending = marked.text.slice(word.span);
        }
    }
}

fn ends_in_equipment(task: &Task<'_>) -> bool {
    task.equipment.last().is_some_and(|word| word.span.end == task.span.end)
}

pub(super) struct Ticket<'m, 'a> {
    pub vocabulary: &'a Vocabulary,
    pub marked: &'m Marked<'a>,
    pub pieces: Vec<Piece<'a>>,
    pub roles: Vec<Role>,
    /// For each piece, whether it is a heading or its sentence holds no work.
    pub speaks_for_all: Vec<bool>,
}

impl<'a> Ticket<'_, 'a> {
    fn work(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.pieces.len()).filter(|&at| self.roles[at] == Role::Work)
    }

    /// The pieces before `at`, nearest first, as far as no joint is firmer than `reach`.
    pub fn back(&self, at: usize, reach: Joint) -> impl Iterator<Item = usize> {
        (0..at).rev().take_while(move |&before| self.pieces[before + 1].opening <= reach)
    }

    pub fn ahead(&self, at: usize, reach: Joint) -> impl Iterator<Item = usize> {
        (at + 1..self.pieces.len()).take_while(move |&after| self.pieces[after].opening <= reach)
    }

    pub fn heading(&self, at: usize) -> Option<&Task<'a>> {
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
        if task.equipment.is_empty() && !piece(at).has_other_object && task.context.is_empty() && !task.acts.is_empty()
        {
            let next = self.ahead(at, Joint::List).find(has_equipment);
            let next = next.filter(|next| piece(*next).leads_with_act() || !has_acts(next));
            let awaiting = at.checked_sub(1).filter(|last| self.roles[*last] == Role::Work && !has_acts(last));
            let last = self.back(at, Joint::Comma).find(has_equipment).or(awaiting);
            if let Some(from) = next.filter(|_| last.is_none() && task.voltages.is_empty()) {
                task.voltages.extend(&piece(from).task.voltages);
            }
            for from in last.filter(|_| task.voltages.is_empty()).into_iter().chain(next) {
                task.equipment.extend(&piece(from).task.equipment);
                task.context.extend(&piece(from).task.context);
            }
        }
        if let Some(heading) = self.heading(at) {
            if task.equipment.is_empty() && piece(at).has_other_object {
                task.context.extend(&heading.equipment);
            } else {
                task.equipment.splice(..0, heading.equipment.iter().copied());
            }
            task.context.extend(&heading.context);
            if task.acts.is_empty() {
                task.acts.extend(&heading.acts);
            }
        }
    }

    /// A fault is the task's if it stands with its act, or in a clause of its sentence or a heading that has none.
    fn share_faults(&self, at: usize, task: &mut Task<'a>) {
        for (from, piece) in
            self.pieces.iter().enumerate().filter(|(from, piece)| *from != at && !piece.task.faults.is_empty())
        {
            let theirs = &piece.task;
            let reaches = match theirs.acts.is_empty() {
                true => theirs.sentence == task.sentence || self.speaks_for_all[from],
                false => task.acts.iter().any(|act| theirs.span.contains(act.span)),
            };
            // 注意开关跳闸 warns of a fault that has not happened.
            if reaches && !roles::is_remark(self.marked, theirs) {
                task.faults.extend(&theirs.faults);
            }
        }
        task.faults.sort_unstable();
    }

    /// A ticket without any work, as one task of all that it does say.
    fn whole(&self) -> Task<'a> {
        let span = Span::new(0, self.marked.length);
        let mut whole = Task { span, sentence: span, ..Task::default() };
        for Piece { task, .. } in &self.pieces {
            whole.equipment.extend(task.equipment.iter().chain(&task.context));
            whole.modes.extend(&task.modes);
            whole.places.extend(&task.places);
            whole.voltages.extend(&task.voltages);
            whole.station = whole.station.or(task.station);
            whole.measures.extend(&task.measures);
            whole.excluded.extend(&task.excluded);
            whole.unread.extend(task.unread.iter().cloned());
        }
        whole
    }
}
