//! Which pieces of a ticket are work, and which only head it or remark on it.

use std::sync::LazyLock;

use regex::Regex;

use super::Task;
use super::marks::{Joint, Marked, is_a, patterns};
use super::pieces::Piece;
use tailboard_ontology::Vocabulary;
use tailboard_ontology::ns::term;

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
    /// The label of a form's field that says who, when or where: 工作班组：变电检修一班.
    PARTICULARS = "(?:班组?|人员?|成员|单位|部门|时间|地[点段]|电话|编号)$";
    /// The label of the steps and warnings that go with the work.
    PRECAUTIONS = "措施|安措|注意事项|危险点|停电(?:范围|设备)|带电(?:部位|部分|设备)";
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Work,
    /// It stands before a colon and speaks for all that follows.
    Heading,
    Remark,
}

/// The role of each piece. What a form's other fields hold loses the words that would pass for work.
pub(super) fn assign(vocabulary: &Vocabulary, marked: &Marked<'_>, pieces: &mut [Piece<'_>]) -> Vec<Role> {
    share_listed_modes(pieces);
    let mut in_field = vec![false; pieces.len()];
    let mut label = None;
    for at in 0..pieces.len() {
        if pieces[at].closing == Joint::Colon {
            label = Some(at);
        } else if let Some(label) = label.filter(|&label| fills_field(vocabulary, marked, pieces, label, at)) {
            in_field[at] = true;
            let modes = pieces[label].task.modes.clone();
            let task = &mut pieces[at].task;
            task.acts.clear();
            task.faults.clear();
            task.modes.extend(modes.into_iter().filter(|mode| is_a(vocabulary, mode.term, term::NEAR_LIVE)));
        }
    }
    (0..pieces.len()).map(|at| if in_field[at] { Role::Remark } else { role(vocabulary, marked, pieces, at) }).collect()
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

/// Whether a piece belongs to a field, headed by `label`, that holds no work.
fn fills_field(vocabulary: &Vocabulary, marked: &Marked<'_>, pieces: &[Piece<'_>], label: usize, at: usize) -> bool {
    let (name, task) = (marked.text.slice(pieces[label].task.span), &pieces[at].task);
    let run = |reach| {
        (label + 1..=at).rev().take(16).take_while(move |&from| from == at || pieces[from + 1].opening <= reach)
    };
    let opens_field = |reach| run(reach).any(|from| from == label + 1);
    if PRECAUTIONS.is_match(name) {
        let only_checks =
            task.equipment.is_empty() && task.acts.iter().all(|act| is_a(vocabulary, act.term, term::INSPECT));
        let is_a_step = run(Joint::List).any(|from| pieces[from].has_step);
        (task.acts.is_empty() || only_checks) && (is_a_step || opens_field(Joint::List))
    } else {
        let is_a_name = task.equipment.is_empty()
            && task.voltages.is_empty()
            && marked.text.slice(task.span).ends_with(['班', '组', '队', '司', '室', '心', '所']);
        let is_a_place = task.acts.is_empty() && name.contains('地');
        PARTICULARS.is_match(name) && (is_a_name || is_a_place) && opens_field(Joint::List)
    }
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
    // 装置异常 tells of the plant that is being worked on.
    let only_says_fault =
        !task.faults.is_empty() && task.equipment.iter().all(|word| word.term.general) && !piece.has_other_object;
    let describes = only_says_mode
        || (follows_label
            || only_excludes
            || only_says_fault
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

pub(super) fn is_remark(marked: &Marked<'_>, task: &Task<'_>) -> bool {
    let words = marked.text.slice(task.span);
    COMMENT.is_match(words) || task.equipment.is_empty() && CIRCUMSTANCE.is_match(words)
}

/// A clause such as 松风变电站 or 松风变.
fn names_only_a_site(task: &Task<'_>, words: &str) -> bool {
    task.places.last().is_some_and(|place| place.span.end == task.span.end) || words.ends_with(['变', '站', '局'])
}
