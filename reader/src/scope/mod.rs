//! Whether what a text mentions happened: the one engine for negation, fear, advice, the past and doubt.
//!
//! As in medspaCy's ConText, the algorithm is here and its cues are data: the phrasebook's `scope-…` roles. A negation
//! governs one word, a frame gives a status to a stretch of a clause, and what no rule, advice or purpose covers is
//! what a sentence asserts.

mod assertion;
mod frame;
mod negation;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
pub use tailboard_ontology::Polarity;
use tailboard_ontology::{Cue, Error, Phrasebook};
use tailboard_text::{Folded, Span, fold};

use self::assertion::AssertionCues;
pub use self::assertion::Passage;
use self::frame::FrameCues;
pub use self::negation::Negation;
use self::negation::NegationCues;

/// What a text says of something that it mentions.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It is so, even if badly done: 停电, 需停电, 接地不牢.
    Asserted,
    /// 未停电, 不具备停电条件.
    Negated,
    /// 防止停电, 存在停电风险.
    Feared,
    /// Urged or forbidden: 建议停电, 严禁停电.
    Advised,
    /// 上次停电.
    Past,
    /// 视情况停电, 停电待定.
    Doubtful,
}

/// A word that a cue could govern.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub span: Span,
    /// An action or a working mode, as opposed to a thing.
    pub is_verb: bool,
}

/// A phrasebook's scope cues, compiled.
pub struct Scope {
    negation: NegationCues,
    frames: FrameCues,
    assertion: AssertionCues,
    all_clear: Regex,
}

impl Scope {
    pub fn new(phrasebook: &Phrasebook) -> Result<Self, Error> {
        Ok(Self {
            negation: NegationCues::new(phrasebook)?,
            frames: FrameCues::new(phrasebook)?,
            assertion: AssertionCues::new(phrasebook)?,
            all_clear: phrasebook.regex("<<scope-all-clear>>")?,
        })
    }

    /// The negation of each target, in the targets' order. `targets` are sorted by start and do not overlap.
    pub fn negations(&self, text: &Folded, targets: &[Target]) -> Vec<Option<Negation>> {
        self.negation.negations(text, targets)
    }

    /// Every negation cue of a text in order, whether or not it governs a known word.
    pub fn negation_cues(&self, text: &Folded) -> Vec<Negation> {
        self.negation.cues(text).map(|(_, negation)| negation).collect()
    }

    /// The status of each target, in the targets' order.
    ///
    /// Pass every term of the text, since a cue that finds no word of its own takes the next one that it is given.
    pub fn statuses(&self, text: &Folded, targets: &[Target]) -> Vec<Status> {
        let framed = self.frames.statuses(text, targets);
        let status = |(framed, negation): (Status, Option<Negation>)| match (negation.map(|n| n.polarity), framed) {
            (Some(Polarity::Omitted), Status::Asserted) => Status::Negated,
            (Some(Polarity::Forbidden), Status::Asserted) => Status::Advised,
            _ => framed,
        };
        framed.into_iter().zip(self.negations(text, targets)).map(status).collect()
    }

    /// Whether the whole text only says that nothing was found: 未发现违章, 无, 现场检查正常.
    pub fn is_all_clear(&self, text: &str) -> bool {
        self.all_clear.is_match(&fold(text))
    }
}

/// `text` with each match blanked out by word characters of the same width, so that bytes and characters keep their offsets.
fn blank<'a>(words: &Regex, text: &'a str) -> Cow<'a, str> {
    const BY_WIDTH: [char; 4] = ['_', 'ª', '‿', '𐀀'];
    words.replace_all(text, |found: &Captures| String::from_iter(found[0].chars().map(|c| BY_WIDTH[c.len_utf8() - 1])))
}

/// The choice that a cue's `property` names, or an error that lists the choices.
pub(crate) fn choice<T: Copy>(
    cue: &Cue,
    property: &str,
    given: Option<&str>,
    choices: &[(&str, T)],
) -> Result<T, Error> {
    let chosen = choices.iter().find(|(name, _)| Some(*name) == given);
    chosen.map(|&(_, choice)| choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        Error::Resource { iri: cue.iri.clone(), problem: format!("needs a {property} of {}", names.join(", ")) }
    })
}
