//! The words of questions that name nothing in the records: `language.ttl`, compiled once.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;
use tailboard_ontology::Cue;
use tailboard_text::{Dictionary, fold};

use self::Word::*;
use crate::ask::cases::Case;
use crate::ask::inquiry::{COLUMN_CUES, Subject, pattern_of};
use crate::ask::wordings::{inflections, of_cue_word};
use crate::{Error, Reading, Result};

/// The role of the grammar's cues. Those of a role such as `ask-word-in-campaign-effect` hold only within that scope.
pub(in crate::ask) const WORD_ROLE: &str = "ask-word";
const SCOPED: &str = "ask-word-in-";

/// What a word does in a question. `language.ttl` lists the words of each, and says what it is for.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Word {
    Filler,
    Setting,
    In,
    Passed,
    Break,
    FollowUp,
    // What is asked about.
    Violation,
    Accident,
    Job,
    Plan,
    // What is worked out.
    Count,
    CountRecords,
    CountKinds,
    CountTypes,
    CountUnits,
    Times,
    Total,
    Mean,
    Single,
    Share,
    ShareOf,
    RectifiedShare,
    OnTimeShare,
    Rate,
    List,
    // Groups and their order.
    Which,
    WhichKind,
    WhichUnit,
    Where,
    Who,
    Each,
    Most,
    Least,
    Worst,
    Last,
    More,
    Fewer,
    Commonest,
    Rank,
    Top,
    Nth,
    Bottom,
    Latest,
    Earliest,
    Compare,
    Change,
    PeriodBefore,
    YearBefore,
    // How conditions combine.
    And,
    Or,
    Between,
    Not,
    No,
    Except,
    Excepted,
    Among,
    Whole,
    Its,
    Others,
    About,
    Until,
    End,
    Over,
    OverOrDuring,
    Under,
    AtLeast,
    AtMost,
    OrMore,
    OrLess,
    Within,
    Limit,
    // Conditions that different ledgers record differently.
    Serious,
    Open,
    Rectified,
    Overdue,
    Late,
    OnTime,
    Outside,
    Contractor,
    Own,
    // What tells one analysis from another.
    Topic,
    Effect,
    Often,
    Cause,
    That,
    Direct,
    Lack,
    Since,
    Repeated,
    Declared,
    Grader,
    // What cannot be applied.
    People,
    Circumstance,
    Unsupported,
}

pub(super) const COUNTING: [Word; 3] = [Count, CountRecords, CountKinds];
pub(super) const STATES: [Word; 7] = [Open, Rectified, RectifiedShare, Overdue, Late, OnTime, OnTimeShare];
pub(super) const SHARES: [Word; 4] = [Share, ShareOf, RectifiedShare, OnTimeShare];
pub(super) const RANKING: [Word; 4] = [Most, Commonest, Rank, Top];
pub(super) const COMPARING: [Word; 3] = [Compare, More, Fewer];
pub(super) const ORDERING: [Word; 7] = [Most, Least, Commonest, Rank, Top, Bottom, More];

/// Everything that one wording may mean.
#[derive(Debug, Default)]
pub(super) struct Entry {
    word: Option<Word>,
    /// What it means instead within a scope: one case, the cases of one subject, or `any` case.
    scoped: Vec<(String, Word)>,
    /// The roles of the columns that it names.
    pub columns: Vec<String>,
    /// The values that it names: a column's role, and what they look like.
    pub values: Vec<(String, Regex)>,
}

impl Entry {
    /// Whether it names a column or a value.
    pub fn names_records(&self) -> bool {
        !self.columns.is_empty() || !self.values.is_empty()
    }

    /// Its meaning in the narrowest scope of `case` that has one, or else in any question.
    pub fn word(&self, case: Option<Case>) -> Option<Word> {
        let scopes = case.map(|case| match case.subject() {
            Subject::Accidents => [case.name(), "accidents", "any"],
            Subject::Violations => [case.name(), "violations", "any"],
            Subject::Jobs | Subject::PlannedJobs => [case.name(), "plans", "any"],
        });
        let within = |scope| self.scoped.iter().find(|(own, _)| own == scope).map(|(_, word)| *word);
        scopes.into_iter().flatten().find_map(within).or(self.word)
    }
}

pub(super) struct Grammar {
    pub entries: Dictionary<Entry>,
    /// Each list has the words for one kind of rank, such as 级 and "level".
    pub ranks: Vec<Vec<String>>,
    /// What says that something was left undone: the 未 of 未戴安全帽.
    pub omissions: Vec<String>,
    /// What may stand between that and the thing, for any other such verb: 没做检测 is also 未进行检测.
    pub light_verbs: Vec<String>,
    /// The header of a column of yes and no, with the condition in its first group: 是否(停工).
    pub yes_or_no: Regex,
    pub yes: Regex,
}

impl Grammar {
    pub fn of(reading: &Reading) -> Result<Arc<Self>> {
        reading.cached_for_ontology("", || {
            let phrasebook = &reading.ontology.phrasebook;
            let mut entries = BTreeMap::<String, Entry>::new();
            for cue in phrasebook.cues_under(WORD_ROLE) {
                let word = serde_json::from_value(cue.means.clone().into())
                    .map_err(|error| Error::Invalid(format!("{}: tb:means: {error}", cue.iri)))?;
                for wording in cue.words.iter().map(|pattern| of_cue_word(&fold(pattern))).flatten_ok() {
                    let wording = wording.map_err(|reason| Error::Invalid(format!("{}: {reason}", cue.iri)))?;
                    let Some(scope) = cue.role.strip_prefix(SCOPED) else {
                        entries.entry(wording).or_default().word = Some(word);
                        continue;
                    };
                    for form in inflections(&wording) {
                        entries.entry(form).or_default().scoped.push((scope.to_owned(), word));
                    }
                    // A word as it is listed comes before another word's form.
                    entries.entry(wording).or_default().scoped.insert(0, (scope.to_owned(), word));
                }
            }
            let mut add = |cue: &Cue, note: &dyn Fn(&mut Entry)| {
                cue.words.iter().for_each(|word| note(entries.entry(fold(word)).or_default()));
            };
            for cue in COLUMN_CUES.iter().flat_map(|role| phrasebook.cues(role)) {
                add(cue, &|entry| entry.columns.extend(cue.means.clone()));
            }
            for cue in phrasebook.cues("ask-value") {
                let pattern = pattern_of(cue)?;
                add(cue, &|entry| entry.values.extend(cue.means.clone().map(|role| (role, pattern.clone()))));
            }
            Ok(Self {
                entries: Dictionary::new(entries).map_err(|error| Error::Invalid(error.to_string()))?,
                ranks: phrasebook.cues("ask-rank").map(|cue| cue.words.iter().map(|it| fold(it)).collect()).collect(),
                omissions: phrasebook.words("ask-omission").map(fold).collect_vec(),
                light_verbs: phrasebook.words("ask-light-verb").map(fold).collect_vec(),
                yes_or_no: phrasebook.regex("^<<ask-whether>>(.+)$")?,
                yes: phrasebook.regex("^<<ask-yes>>$")?,
            })
        })
    }
}
