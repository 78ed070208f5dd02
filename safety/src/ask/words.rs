//! The words of questions, grouped into concepts: `queries/words/concepts.toml`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use tailboard_ingest::Source;
use tailboard_text::{Dictionary, fold};

use super::compose::WORD_ROLE;
use super::wordings::{MAX_WORDINGS, inflections, multiplied, of_cue_word};
use crate::records::digest;
use crate::{Error, Reading, Result};

const FILE: &str = "queries/words/concepts.toml";
const MAX_NESTING: usize = 6;

/// Words that carry nothing, and that every question allows.
pub(super) const FILLER: &str = "filler";
/// Characters that carry nothing while no other unknown one touches them.
const LONE: &str = "lone";
/// Begins the name of a concept that stands for a cause of the taxonomy.
const CAUSE: &str = "cause:";
/// Begins a name that stands for the words of one cue in `language.ttl`: `@grammar:serious` for `cue:ask-serious`.
const OF_GRAMMAR: &str = "grammar:";
/// What may stand between the parts of a job's text.
pub(super) const LINK: &str = "link";
/// Joins alternatives, which a filter cannot apply.
pub(super) const AND: &str = "and";
/// Phrases that say more than their words do, such as 哪些作业, and so are never read word by word.
pub(super) const INDIVISIBLE: &str = "indivisible";
/// Words of two characters that say no more than each does alone, such as 看谁.
pub(super) const DIVISIBLE: &str = "divisible";
/// Words that a question about one job may pass over, if there is just one.
pub(super) const MINOR: &str = "minor";
/// Asks which one of the things that follow it.
pub(super) const WHICH_ONE: &str = "which-one";
/// Marks a period that is over, even for a question about plans.
pub(super) const BYGONE: &str = "bygone";
pub(super) const NOT: &str = "not";
/// Comes before a level that is mentioned but not asked about.
pub(super) const EXPECTED: &str = "expected";
pub(super) const ASKS_WHY: [&str; 2] = ["why", "how"];
/// Dead or live, in words that the vocabulary lacks.
pub(super) const MODE: &str = "mode";
/// A verb of work that the vocabulary has only in compounds, such as 换.
pub(super) const WORK_VERB: &str = "work-verb";
/// Any other word of a job that the vocabulary has only in compounds, such as 二次.
pub(super) const JOB_WORD: &str = "job-word";

/// The words of composed questions, by the names of their cues.
type Grammar<'a> = BTreeMap<&'a str, Vec<&'a str>>;

/// Of the words that the concepts take from `language.ttl`. Most changes to the ontology leave it as it is.
struct GrammarDigest(String);

/// Each wording with the concepts that it may stand for.
pub(super) struct Words {
    pub concepts: Dictionary<Vec<String>>,
    pub lone: BTreeSet<String>,
    /// Spoken ways to name a cause, each with its name in the taxonomy.
    pub causes: Dictionary<String>,
}

impl Words {
    /// From the workspace's file, or else the built-in one. An edit shows at once.
    pub fn load(reading: &Reading) -> Result<Arc<Self>> {
        let path = reading.workspace.folder().join(FILE);
        let source = path.exists().then(|| Source::open(&path)).transpose()?;
        let of_grammar = reading.cached_for_ontology("", || {
            Ok(GrammarDigest(digest(
                &(shared_fillers(reading).join(" ") + &grammar(reading).values().flatten().join(" ")),
            )))
        })?;
        // Decoding takes longer than most questions, so the file is told by its bytes.
        let stamp = (&of_grammar.0, source.as_ref().map(Source::bytes));
        reading.workspace.cache().get_stamped("", 0, stamp, || {
            let built_in = || Ok(reading.workspace.options().assets.get(FILE).unwrap_or_default().to_owned());
            let text = source.as_ref().map_or_else(built_in, Source::text)?;
            Self::parse(&text, &shared_fillers(reading), &grammar(reading))
                .map_err(|reason| Error::Invalid(format!("{FILE}: {reason}")))
        })
    }

    /// Each of `fillers` is one here too, unless a concept lists it.
    fn parse(text: &str, fillers: &[&str], grammar: &Grammar<'_>) -> Result<Self, String> {
        let mut concepts: BTreeMap<String, String> = toml::from_str(text).map_err(|error| error.to_string())?;
        let lone = concepts.remove(LONE).unwrap_or_default().split_whitespace().map(fold).collect();
        let mut meanings = BTreeMap::<_, Vec<_>>::new();
        let mut causes = Vec::new();
        for name in concepts.keys() {
            for wording in wordings(&concepts, grammar, name, 0)?.iter().map(|wording| fold(wording)).unique() {
                if let Some(cause) = name.strip_prefix(CAUSE) {
                    causes.push((wording, cause.to_owned()));
                    continue;
                }
                for form in inflections(&wording).into_iter().chain([wording]) {
                    meanings.entry(form).or_default().push(name.clone());
                }
            }
        }
        let fillers: Vec<_> = fillers.iter().map(|filler| of_cue_word(&fold(filler))).flatten_ok().try_collect()?;
        for form in fillers.into_iter().flat_map(|word| inflections(&word).into_iter().chain([word])) {
            meanings.entry(form).or_insert_with(|| vec![FILLER.to_owned()]);
        }
        let concepts = Dictionary::new(meanings).map_err(|error| error.to_string())?;
        Ok(Self { concepts, lone, causes: Dictionary::new(causes).map_err(|error| error.to_string())? })
    }
}

/// The fillers of `language.ttl`, but for the single characters and the terms, which a job's text may hold.
fn shared_fillers(reading: &Reading) -> Vec<&str> {
    let cues = reading.ontology.phrasebook.cues(WORD_ROLE).filter(|cue| cue.means.as_deref() == Some(FILLER));
    let words = cues.flat_map(|cue| &cue.words).map(String::as_str);
    words.filter(|word| word.chars().count() > 1 && reading.ontology.vocabulary.named(word).is_none()).collect()
}

fn grammar(reading: &Reading) -> Grammar<'_> {
    let mut grammar = Grammar::new();
    for cue in reading.ontology.phrasebook.cues_under(WORD_ROLE) {
        let name = cue.iri.rsplit_once("ask-").map(|(_, name)| name).or(cue.means.as_deref());
        grammar.entry(name.unwrap_or_default()).or_default().extend(cue.words.iter().map(String::as_str));
    }
    grammar
}

fn wordings(
    concepts: &BTreeMap<String, String>,
    grammar: &Grammar<'_>,
    name: &str,
    nesting: usize,
) -> Result<Vec<String>, String> {
    if let Some(cue) = name.strip_prefix(OF_GRAMMAR) {
        return grammar.get(cue).into_iter().flatten().map(|word| of_cue_word(word)).flatten_ok().collect();
    }
    let patterns = concepts.get(name).ok_or_else(|| format!("there is no concept {name}"))?;
    if nesting > MAX_NESTING {
        return Err(format!("the concept {name} includes itself"));
    }
    let expand = |choice: &str| match choice.strip_prefix('@') {
        Some(other) => wordings(concepts, grammar, other, nesting + 1),
        None => Ok(vec![choice.replace('_', " ")]),
    };
    let mut all = Vec::new();
    for pattern in patterns.split_whitespace() {
        all.extend(multiplied(pattern, expand)?);
        if all.len() > MAX_WORDINGS {
            return Err(format!("the concept {name} has more than {MAX_WORDINGS} wordings"));
        }
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_multiply_and_a_cycle_is_an_error() {
        let grammar = Grammar::from([("which", vec!["哪个"])]);
        let text = "which = '@grammar:which which'\ncrew = '{@which}{班组|crew} {|工作}班'";
        let words = Words::parse(text, &["班", "请问"], &grammar).unwrap();
        assert_eq!(words.concepts.get("请问").unwrap(), &[FILLER]);
        for wording in ["哪个班组", "which crews", "班", "工作班"] {
            assert_eq!(words.concepts.get(wording).unwrap(), &["crew"], "{wording}");
        }
        assert!(words.concepts.get("which班组").is_none());
        assert!(Words::parse("a = '@b'\nb = '@a'", &[], &grammar).err().unwrap().contains("includes itself"));
    }
}
