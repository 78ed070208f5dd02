//! Which pieces of a ticket are work, and which only head it or remark on it.

use tailboard_text::Folded;

use super::Task;
use super::marks::{Joint, Marked, is_a};
use super::pieces::Piece;
use tailboard_ontology::ns::term;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Work,
    /// It stands before a colon and speaks for all that follows.
    Heading,
    Remark,
}

/// The role of each piece. In a form's field for the place, nothing is work.
pub(super) fn assign(marked: &Marked<'_>, pieces: &mut [Piece<'_>]) -> Vec<Role> {
    share_listed_modes(pieces);
    let is_a_place = |piece: &Piece<'_>| marked.place_fields.iter().any(|field| field.contains(piece.task.span));
    for piece in pieces.iter_mut().filter(|piece| is_a_place(piece)) {
        piece.task.acts.clear();
        piece.task.faults.clear();
    }
    (0..pieces.len()).map(|at| if is_a_place(&pieces[at]) { Role::Remark } else { role(marked, pieces, at) }).collect()
}

/// In 主变及线路停电 both are dead, and neither is worked on.
fn share_listed_modes(pieces: &mut [Piece<'_>]) {
    for list in pieces.chunk_by_mut(|_, next| next.opening == Joint::List) {
        let is_only_plant = |piece: &Piece<'_>| {
            piece.task.acts.is_empty() && !piece.task.equipment.is_empty() && piece.task.unread.is_empty()
        };
        if list.iter().all(is_only_plant)
            && let Some((last, others)) = list.split_last_mut()
        {
            others
                .iter_mut()
                .filter(|piece| piece.task.modes.is_empty())
                .for_each(|piece| piece.task.modes.clone_from(&last.task.modes));
        }
    }
}

fn role(marked: &Marked<'_>, pieces: &[Piece<'_>], at: usize) -> Role {
    let (vocabulary, piece) = (marked.vocabulary, &pieces[at]);
    let task = &piece.task;
    let words = marked.text.slice(task.span);
    // C类检修： and 松风变扩建工程： head the work that follows. 主变检修： is work itself.
    let names_only_a_kind_of_work = task.equipment.is_empty() && task.context.is_empty() && at + 1 < pieces.len();
    if piece.closing == Joint::Colon && (task.acts.is_empty() || names_only_a_kind_of_work) {
        return Role::Heading;
    }
    if !task.acts.is_empty() {
        return Role::Work;
    }
    let rest = pieces[at..].iter().take(16).enumerate();
    let mut listed = rest.take_while(|(after, next)| *after == 0 || next.opening <= Joint::List).map(|(_, next)| next);
    let awaits_act = listed.any(|next| !next.task.acts.is_empty());
    let is_live = task.modes.iter().any(|mode| is_a(vocabulary, mode.term, term::NOT_DE_ENERGISED));
    let is_live_work =
        is_live && ends_in_work(marked, task) && (!task.voltages.is_empty() || task.span == task.sentence);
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
    // 装置异常 tells of the plant that is being worked on.
    let only_says_fault =
        !task.faults.is_empty() && task.equipment.iter().all(|word| word.term.general) && !piece.has_other_object;
    let describes = only_says_mode
        || (follows_label
            || only_excludes
            || only_says_fault
            || piece.opening == Joint::Comma && marked.cues.plant_state.is_match(words)
            || is_remark(marked, task))
            && !names_plant;
    let is_work = if task.equipment.is_empty() {
        let is_circumstance = piece.circumstantial && !piece.has_step && piece.unknown_characters < 3;
        let is_aside = piece.opening == Joint::Aside && !piece.has_step;
        !(task.unread.is_empty() || describes || is_circumstance || is_aside || names_only_a_site(task))
    } else {
        awaits_act || !describes
    };
    if is_work || is_live_work { Role::Work } else { Role::Remark }
}

pub(super) fn is_remark(marked: &Marked<'_>, task: &Task<'_>) -> bool {
    let words = marked.text.slice(task.span);
    marked.cues.comment.is_match(words) || task.equipment.is_empty() && marked.cues.circumstance.is_match(words)
}

/// Whether a clause ends in a word for work as such, as 10kV带电作业 does.
fn ends_in_work(marked: &Marked<'_>, task: &Task<'_>) -> bool {
    let last = marked.marks[..marked.marks.partition_point(|(span, _)| span.end <= task.span.end)]
        .iter()
        .rfind(|(span, _)| !span.is_empty());
    let ending = last.map(|&(span, _)| marked.vocabulary.find_overlapping(&Folded::new(marked.text.slice(span))));
    ending.is_some_and(|terms| terms.iter().any(|(_, term)| term.is_work_as_such()))
}

/// A clause such as 松风变电站 or 松风变.
fn names_only_a_site(task: &Task<'_>) -> bool {
    task.places.last().is_some_and(|place| place.span.end == task.span.end)
}
