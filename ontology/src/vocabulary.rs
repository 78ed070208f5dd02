use rustc_hash::FxHashMap;
use tailboard_text::{Dictionary, Folded, Span, Voltage};

use crate::ns::{owl, skos, tb};
use crate::resource::Resource;
use crate::{Error, Label};

/// The kinds of terms that grading and the briefing treat in a way of their own.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Kind {
    Equipment,
    Gear,
    Tool,
    Role,
    Document,
    /// A kind of work: 更换, 定检.
    Act,
    /// A person's single step: 戴, 验电.
    Action,
    Place,
    Environment,
    Mode,
    AccidentType,
    /// A kind that the workspace added.
    Other,
}

impl Kind {
    fn of(iri: &str) -> Self {
        match iri.strip_prefix(tb::BASE).unwrap_or_default() {
            "Equipment" => Self::Equipment,
            "Gear" => Self::Gear,
            "Tool" => Self::Tool,
            "Role" => Self::Role,
            "Document" => Self::Document,
            "Act" => Self::Act,
            "Action" => Self::Action,
            "Place" => Self::Place,
            "Environment" => Self::Environment,
            "Mode" => Self::Mode,
            "AccidentType" => Self::AccidentType,
            _ => Self::Other,
        }
    }
}

/// A term of the trade, with its synonyms.
#[derive(Clone, Debug)]
pub struct Term {
    pub iri: String,
    pub kind: Kind,
    pub kind_iri: String,
    /// Whether a cue such as 未 governs it ahead of any thing.
    pub is_verb: bool,
    pub label: Label,
    pub synonyms: Vec<String>,
    pub broader: Vec<String>,
    /// Terms that this compound hides from longest match.
    pub implies: Vec<String>,
    /// The plant that this is a part of, as a bushing is of a transformer.
    pub part_of: Vec<String>,
    /// Names a whole field, so that sharing it says little about two texts.
    pub general: bool,
    /// The highest voltage that such equipment has, which bounds a job that states none.
    pub max_voltage: Option<Voltage>,
    /// The term that this one was merged into.
    pub replaced_by: Option<String>,
    /// Kept for the records that link to it. Unless it was merged, it is no longer found in text.
    pub retired: bool,
}

impl Term {
    pub(crate) fn read(resource: Resource<'_>) -> Result<Self, Error> {
        let kind_iri = resource.required_link(tb::KIND)?;
        Ok(Self {
            iri: resource.iri(),
            kind: Kind::of(&kind_iri),
            kind_iri,
            is_verb: resource.links(tb::KIND).iter().any(|kind| kind.flag(tb::VERB)),
            label: resource.label()?,
            synonyms: resource.texts(skos::ALT_LABEL),
            broader: resource.iris(skos::BROADER),
            implies: resource.iris(tb::IMPLIES),
            part_of: resource.iris(tb::PART_OF),
            general: resource.flag(tb::GENERAL),
            max_voltage: resource.number(tb::MAX_VOLTAGE)?.map(Voltage::from_kilovolts),
            replaced_by: resource.link(tb::REPLACED_BY),
            retired: resource.flag(owl::DEPRECATED),
        })
    }

    /// Whether it is an act as vague as 作业, which any job is.
    pub fn is_work_as_such(&self) -> bool {
        self.general && self.kind == Kind::Act
    }

    /// Every way to write the term.
    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        self.label.both().into_iter().chain(self.synonyms.iter().map(String::as_str))
    }
}

/// The shared vocabulary, which joins jobs, violations and accidents.
#[derive(Debug)]
pub struct Vocabulary {
    terms: Vec<Term>,
    by_iri: FxHashMap<String, usize>,
    /// For each term: itself, then everything broader, nearest first.
    ancestors: Vec<Vec<usize>>,
    dictionary: Dictionary<usize>,
}

impl Vocabulary {
    pub fn new(terms: Vec<Term>) -> Result<Self, Error> {
        let by_iri: FxHashMap<_, _> = terms.iter().enumerate().map(|(at, term)| (term.iri.clone(), at)).collect();
        let ancestors = (0..terms.len())
            .map(|start| {
                let mut reached = vec![start];
                let mut next = 0;
                while let Some(term) = reached.get(next).map(|&at| &terms[at]) {
                    for &parent in term.replaced_by.iter().chain(&term.broader).filter_map(|iri| by_iri.get(iri)) {
                        if !reached.contains(&parent) {
                            reached.push(parent);
                        }
                    }
                    next += 1;
                }
                reached
            })
            .collect();
        // A spelling that a merged term shares with a current one is the current one's.
        let (current, merged): (Vec<_>, Vec<_>) =
            terms.iter().enumerate().partition(|(_, term)| term.replaced_by.is_none());
        let in_use = current.into_iter().filter(|(_, term)| !term.retired).chain(merged);
        let spellings = in_use.flat_map(|(at, term)| term.spellings().map(move |text| (text, at)));
        Ok(Self { dictionary: Dictionary::new(spellings)?, terms, by_iri, ancestors })
    }

    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// The term that `iri` now stands for, after any merges.
    pub fn get(&self, iri: &str) -> Option<&Term> {
        self.by_iri.get(iri).map(|&at| self.current(at))
    }

    fn current(&self, at: usize) -> &Term {
        let replacement = |term: &&Term| Some(&self.terms[*self.by_iri.get(term.replaced_by.as_ref()?)?]);
        // Bounded, since merges could form a cycle.
        std::iter::successors(Some(&self.terms[at]), replacement)
            .take(self.terms.len())
            .last()
            .unwrap_or(&self.terms[at])
    }

    /// The term that has `spelling` as a label.
    pub fn named(&self, spelling: &str) -> Option<&Term> {
        self.dictionary.get(spelling).map(|&at| self.current(at))
    }

    /// The terms in a text, leftmost-longest.
    pub fn find(&self, text: &Folded) -> Vec<(Span, &Term)> {
        self.dictionary.find(text).iter().map(|hit| (hit.span, self.current(*hit.value))).collect()
    }

    /// Every occurrence of a term, nested ones included.
    pub fn find_overlapping(&self, text: &Folded) -> Vec<(Span, &Term)> {
        self.dictionary.find_overlapping(text).iter().map(|hit| (hit.span, self.current(*hit.value))).collect()
    }

    /// The term itself, then everything broader, nearest first.
    pub fn ancestors<'a>(&'a self, iri: &str) -> impl Iterator<Item = &'a Term> + use<'a> {
        let chain = self.by_iri.get(iri).map(|&at| &self.ancestors[at]);
        chain.into_iter().flatten().map(|&at| &self.terms[at])
    }

    /// Whether `narrow` is `broad` or lies below it.
    pub fn is_a(&self, narrow: &str, broad: &str) -> bool {
        let Some((&narrow, &broad)) = self.by_iri.get(narrow).zip(self.by_iri.get(broad)) else { return false };
        let broad = self.current(broad);
        self.ancestors[narrow].iter().any(|&at| std::ptr::eq(&self.terms[at], broad))
    }

    /// Whether `part` belongs to plant such as `whole`, by the nearest `tb:partOf` at or above it.
    pub fn is_part_of(&self, part: &str, whole: &str) -> bool {
        let wholes = self.ancestors(part).map(|term| &term.part_of).find(|wholes| !wholes.is_empty());
        wholes.is_some_and(|wholes| wholes.iter().any(|kind| self.is_a(whole, kind)))
    }

    /// Whether a term is as vague as 设备, which has no narrower terms because it could be any of them.
    pub fn stands_for_anything(&self, term: &Term) -> bool {
        term.general && self.family(&term.iri).count() == 1
    }

    /// The term's [family](Self::family), and the families of the compounds that imply a member of it.
    pub fn covered_by(&self, iri: &str) -> Vec<&Term> {
        let implies = |term: &Term| term.implies.iter().any(|implied| self.is_a(implied, iri));
        let heads: Vec<usize> = self
            .get(iri)
            .into_iter()
            .chain(self.terms.iter().filter(|term| implies(term)))
            .map(|term| self.by_iri[&term.iri])
            .collect();
        let covered =
            self.terms.iter().zip(&self.ancestors).filter(|(_, chain)| chain.iter().any(|at| heads.contains(at)));
        covered.map(|(term, _)| term).collect()
    }

    /// The term itself, everything narrower and everything merged into those.
    pub fn family<'a>(&'a self, iri: &str) -> impl Iterator<Item = &'a Term> + use<'a> {
        let head = self.get(iri).map(|term| self.by_iri[&term.iri]);
        let within = move |chain: &[usize]| head.is_some_and(|head| chain.contains(&head));
        self.terms.iter().zip(&self.ancestors).filter(move |(_, chain)| within(chain)).map(|(term, _)| term)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Ontology, parse_turtle};

    #[test]
    fn a_merged_term_still_resolves() {
        let turtle = r#"@prefix tb: <https://tailboard.example/ns#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
            <t:all> a tb:Term ; tb:kind tb:Gear ; skos:prefLabel "防护" .
            <t:new> a tb:Term ; tb:kind tb:Gear ; skos:prefLabel "遮栏" ; skos:broader <t:all> .
            <t:old> a tb:Term ; tb:kind tb:Gear ; skos:prefLabel "遮拦" ; tb:replacedBy <t:new> ."#;
        let graph = parse_turtle("test", turtle).unwrap().into_iter().collect();
        let vocabulary = Ontology::from_graph(&graph).unwrap().vocabulary;
        assert_eq!(vocabulary.named("遮拦").unwrap().iri, "t:new");
        assert!(
            vocabulary.is_a("t:old", "t:all")
                && vocabulary.is_a("t:new", "t:old")
                && !vocabulary.is_a("t:all", "t:new")
        );
        assert_eq!(vocabulary.family("t:new").map(|term| &term.iri).collect::<Vec<_>>(), ["t:new", "t:old"]);
    }
}
