//! Matching one typical violation by polarity, action and object, or by all the words of one of its wordings.

use itertools::Itertools;
use tailboard_ontology::{Ontology, Term, TypicalViolation, Vocabulary};
use tailboard_reader::{Negation, Polarity, Reader};
use tailboard_text::{Folded, Span, is_han};

use super::clause::Clause;
use super::fault::{Fault, Form};
use super::{Candidate, score, wordings};

/// An action that more typical violations than this leave out (未核对) says too little without its object.
const DISTINCTIVE: usize = 3;

/// Cues that say the same of a thing, one family a line.
const STATES: [&str; 4] = [
    "破损|损坏|老化|锈蚀|过期|超期|失效|不合格|坏|磨损|断股|破皮|破洞|破裂|开裂|裂纹|故障|damaged|defective|expired|broken",
    "不符|不一致|作废|错误|有误|不正确|错|误",
    "不足|不够|不全|不齐全|不完整|不完善|不清|inadequate",
    "不牢|不牢固|不可靠|松动|松脱|松垮|脱落|不严|不良",
];
/// Cues that fit any step done badly.
const BADLY: &str = "不规范|不正确|不当|不到位|未正确|没有正确|未规范";
const DENIALS: &str = "未没不无";
/// Characters of a wording that another way of putting it need not have.
const SLIGHT: &str = "有的与和或即就前时后中了已经在";

/// A typical violation, with what its own wordings show to be enough for a match beside action and object.
#[derive(Debug, Default)]
pub(super) struct Pattern {
    /// The objects whose mere absence is the violation: 无工作票, but not 无梯子.
    absent: Vec<String>,
    /// The actions that need no object: 未交底.
    alone: Vec<String>,
    /// The families of [`STATES`] that it covers.
    states: Vec<usize>,
    bags: Vec<Bag>,
}

/// The words of a wording, in no order.
#[derive(Debug)]
struct Bag {
    /// Each term, and for a verb whether it was left out.
    terms: Vec<(String, Option<bool>)>,
    characters: Vec<char>,
    denies: bool,
}

impl Pattern {
    pub fn learn(reader: &Reader, typical: &TypicalViolation) -> Self {
        let ontology = reader.ontology();
        let vocabulary = &ontology.vocabulary;
        let mut learnt = Self::default();
        for text in wordings(typical) {
            let folded = Folded::new(text);
            for clause in Clause::all(&reader.scope, text, &folded, &reader.terms(&folded), Span::of(text)) {
                learnt.bags.extend(Bag::new(&clause));
                for fault in clause.faults() {
                    let Some(cue) = fault.negation.map(|negation| negation.cue) else { continue };
                    match fault.form {
                        Form::Absent if object_of(vocabulary, typical, &fault).is_some() => {
                            learnt.absent.push(fault.things[0].term.iri.clone());
                        }
                        Form::Step(verb) if fault.object().is_none() && typical.actions.contains(&verb.term.iri) => {
                            let sharing =
                                duties(ontology, verb.term).filter(|other| other.polarity == typical.polarity);
                            learnt.alone.extend((sharing.count() <= DISTINCTIVE).then(|| verb.term.iri.clone()));
                        }
                        _ => {}
                    }
                    // 灭火器压力不足 does not make 灭火器不足 a case of it.
                    if !typical.actions.is_empty() || cue.start <= fault.anchor().end + 1 {
                        learnt.states.extend(state_of(folded.slice(cue)));
                    }
                }
            }
        }
        learnt
    }

    /// Whether a fault is a case of `typical`, which is at this position in the ontology.
    pub fn fit(
        &self,
        ontology: &Ontology,
        at: usize,
        clause: &Clause<'_>,
        fault: &Fault<'_>,
        work: &[&Term],
    ) -> Option<Candidate> {
        let (vocabulary, typical) = (&ontology.vocabulary, &ontology.typical_violations[at]);
        // 误碰 is the very deed of a violation that has no polarity.
        let by_mistake = typical.polarity.is_none() && fault.polarity() == Some(Polarity::Wrong);
        let is_action = |verb: &Term| {
            is_any(vocabulary, verb, if typical.actions.is_empty() { &typical.objects } else { &typical.actions })
        };
        match fault.form {
            Form::Step(verb) if (by_mistake || typical.polarity == fault.polarity()) && is_action(verb.term) => {}
            Form::Absent | Form::State | Form::OtherStep(_) if typical.polarity == fault.polarity() => {}
            _ => return None,
        }
        let object = object_of(vocabulary, typical, fault);
        let cue = fault.negation.map_or("", |negation| clause.folded.slice(negation.cue));
        let concerns_the_work =
            || typical.concerns.is_empty() || work.iter().any(|term| is_any(vocabulary, term, &typical.concerns));
        let fits = match fault.form {
            Form::Step(_) if object.is_some() => true,
            Form::Step(_) if typical.polarity.is_none() => typical.objects.is_empty() || typical.actions.is_empty(),
            Form::Step(verb) => {
                let is_alone = self.alone.contains(&verb.term.iri)
                    && fault.object().is_none_or(|thing| thing.term.general)
                    && clause.opens_at(fault.negation?.cue.start.min(verb.span.start));
                let describes = clause.words(verb.span.end, clause.finding.end).starts_with('的');
                (is_alone || typical.objects.is_empty() && !describes) && concerns_the_work()
            }
            _ if object.is_none() => false,
            Form::Absent => is_any(vocabulary, fault.things[0].term, &self.absent),
            Form::State => {
                let badly = !typical.actions.is_empty() && BADLY.split('|').contains(&cue);
                badly || state_of(cue).is_some_and(|state| self.states.contains(&state))
            }
            Form::OtherStep(words) => {
                // Site Chinese cuts verbs to one character: 漏退 for 未退出, 未带 for 未佩带.
                let verb = clause.folded.slice(words).chars().next().filter(|&c| is_han(c) && words.len() <= 3)?;
                let actions = typical.actions.iter().filter_map(|iri| vocabulary.get(iri));
                actions
                    .flat_map(Term::spellings)
                    .any(|spelling| spelling.chars().count() == 2 && spelling.contains(verb))
            }
        };
        let words = [fault.negation.map(|negation| negation.cue), Some(fault.anchor()), object.map(|(span, _)| span)];
        // The items of a list share their cue (未装设遮栏和标示牌), so only the first lays claim to it.
        let listed = words[1..].iter().flatten().find(|span| **span >= fault.anchor() && clause.is_listed(span.start));
        let anchor = listed.copied().or(words[..2]
            .iter()
            .flatten()
            .copied()
            .reduce(|a, b| Span::new(a.start.min(b.start), a.end.max(b.end))))?;
        fits.then(|| Candidate {
            typical: at,
            anchor,
            covered: words.into_iter().flatten().dedup().map(Span::len).sum::<usize>().max(anchor.len()),
            score: if matches!(fault.form, Form::Step(_)) && object.is_some() {
                score::ACTION_AND_OBJECT
            } else {
                score::ONE_OF_THEM
            },
            distance: object.map_or(usize::MAX, |(_, distance)| distance),
            concerns_the_work: concerns_the_work(),
        })
    }

    /// The size of the largest wording whose words are all in the clause, whatever stands between them.
    pub fn loose_fit(&self, clause: &Clause<'_>) -> Option<usize> {
        let words = clause.folded.slice(clause.finding);
        let fits = |bag: &&Bag| {
            let missing = bag.characters.iter().filter(|&&c| !words.contains(c)).count();
            let has = |(iri, omitted): &(String, Option<bool>)| {
                clause.terms.iter().any(|found| {
                    let is_omitted = found.negation.is_some_and(|negation| negation.polarity == Polarity::Omitted);
                    found.term.iri == *iri && omitted.is_none_or(|omitted| omitted == is_omitted)
                })
            };
            missing * 4 <= bag.characters.len() && bag.denies == denies(words) && bag.terms.iter().all(has)
        };
        self.bags.iter().filter(fits).map(|bag| 2 * bag.terms.len() + bag.characters.len()).max()
    }
}

impl Bag {
    /// None for a wording that is no more than a denial and one term, which matching by action and object covers.
    fn new(clause: &Clause<'_>) -> Option<Self> {
        let named = clause.terms.iter().filter(|found| !found.term.general);
        let is_omitted = |negation: Option<Negation>| negation.is_some_and(|n| n.polarity == Polarity::Omitted);
        let terms = named
            .map(|found| (found.term.iri.clone(), found.term.is_verb.then(|| is_omitted(found.negation))))
            .collect_vec();
        let in_term = |at: usize| clause.terms.iter().any(|found| found.span.contains(Span::new(at, at + 1)));
        let own = clause
            .text
            .chars()
            .enumerate()
            .filter(|&(at, c)| !in_term(at) && !DENIALS.contains(c) && !SLIGHT.contains(c));
        let characters = own.map(|(_, c)| c).collect_vec();
        let says_enough =
            !terms.is_empty() && 2 * terms.len() + characters.len() >= 4 && characters.iter().all(|&c| is_han(c));
        says_enough.then(|| Self { terms, characters, denies: denies(clause.text) })
    }
}

fn denies(words: &str) -> bool {
    words.contains(|c| DENIALS.contains(c))
}

fn state_of(cue: &str) -> Option<usize> {
    STATES.iter().position(|family| family.split('|').contains(&cue))
}

fn is_any(vocabulary: &Vocabulary, term: &Term, broader: &[String]) -> bool {
    !broader.is_empty() && vocabulary.ancestors(&term.iri).any(|term| broader.contains(&term.iri))
}

/// The first of a fault's things that is an object of `typical`, and how far below that object it lies.
pub(super) fn object_of(
    vocabulary: &Vocabulary,
    typical: &TypicalViolation,
    fault: &Fault<'_>,
) -> Option<(Span, usize)> {
    fault.things.iter().find_map(|thing| {
        Some((thing.span, vocabulary.ancestors(&thing.term.iri).position(|term| typical.objects.contains(&term.iri))?))
    })
}

/// The typical violations that consist in leaving this step out or doing it badly.
pub(super) fn duties<'a>(ontology: &'a Ontology, verb: &Term) -> impl Iterator<Item = &'a TypicalViolation> {
    ontology
        .typical_violations
        .iter()
        .filter(|typical| typical.polarity.is_some() && typical.actions.contains(&verb.iri))
}
