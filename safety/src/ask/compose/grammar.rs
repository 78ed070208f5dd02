//! The words of questions that name nothing in the records: `language.ttl`, compiled once.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;
use tailboard_ontology::Cue;
use tailboard_text::{Dictionary, fold};

use self::Word::*;
use crate::ask::inquiry::{COLUMN_CUES, pattern_of};
use crate::{Error, Reading, Result};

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
    // What cannot be applied.
    People,
    Circumstance,
    Unsupported,
}

pub(super) const COUNTING: [Word; 3] = [Count, CountRecords, CountKinds];
pub(super) const STATES: [Word; 7] = [Open, Rectified, RectifiedShare, Overdue, Late, OnTime, OnTimeShare];
pub(super) const SHARES: [Word; 4] = [Share, ShareOf, RectifiedShare, OnTimeShare];
pub(super) const ORDERING: [Word; 7] = [Most, Least, Commonest, Rank, Top, Bottom, More];

/// Everything that one wording may mean.
#[derive(Debug, Default)]
pub(super) struct Entry {
    pub word: Option<Word>,
    /// The roles of the columns that it names.
    pub columns: Vec<String>,
    /// The values that it names: a column's role, and what they look like.
    pub values: Vec<(String, Regex)>,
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
            let mut add = |cue: &Cue, note: &dyn Fn(&mut Entry)| {
                cue.words.iter().for_each(|word| note(entries.entry(fold(word)).or_default()));
            };
            for cue in phrasebook.cues("ask-word") {
                let word = serde_json::from_value(cue.means.clone().into())
                    .map_err(|error| Error::Invalid(format!("{}: tb:means: {error}", cue.iri)))?;
                add(cue, &|entry| entry.word = Some(word));
            }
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
