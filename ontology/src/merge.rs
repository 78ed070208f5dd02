//! Bringing a later starter ontology into a workspace whose owner has edited an earlier one: a three-way merge.
//!
//! What the owner left alone follows the starter. What the owner added, changed or deleted stays so.

use std::collections::BTreeMap;

use oxrdf::vocab::rdf;
use oxrdf::{Graph, NamedNode, NamedNodeRef, NamedOrBlankNode, Term, Triple};
use rustc_hash::{FxHashMap, FxHashSet};
use tailboard_text::fold;

use crate::ns::{owl, skos, tb};
use crate::{Diagnostic, OntologyFiles};

type Value = (NamedNode, Term);
type Description = FxHashSet<Value>;
type Resources = FxHashMap<NamedOrBlankNode, Description>;

/// The classes whose instances are known by a code that no two of them may share.
const CODED: [NamedNodeRef<'_>; 3] = [tb::CAUSE_CLASS, tb::TYPICAL_VIOLATION, tb::GRADING_RULE];

/// The change from one starter ontology to a later one.
pub struct StarterChange {
    earlier: Starter,
    later: Starter,
    /// The classes and properties of which some starter resource has several values in one language.
    many_valued: FxHashSet<(Term, NamedNode)>,
}

struct Starter {
    resources: Resources,
    /// The first file that says anything of each resource.
    homes: FxHashMap<NamedOrBlankNode, String>,
}

impl Starter {
    fn parse(texts: &BTreeMap<String, String>) -> Result<Self, Vec<Diagnostic>> {
        let files = OntologyFiles::parse(texts)?;
        let mut homes = FxHashMap::default();
        for (triple, file, _) in files.located().filter(|(triple, ..)| triple.predicate == rdf::TYPE) {
            homes.entry(triple.subject.clone()).or_insert_with(|| file.to_owned());
        }
        Ok(Self { resources: resources(&files.stated()), homes })
    }
}

impl StarterChange {
    /// Takes both starters as the texts of their files, by name.
    pub fn new(earlier: &BTreeMap<String, String>, later: &BTreeMap<String, String>) -> Result<Self, Vec<Diagnostic>> {
        let (earlier, later) = (Starter::parse(earlier)?, Starter::parse(later)?);
        let mut many_valued = FxHashSet::default();
        for description in earlier.resources.values().chain(later.resources.values()) {
            let mut slots = FxHashSet::default();
            for (property, _) in description.iter().filter(|value| !slots.insert(slot(value))) {
                many_valued.extend(objects(description, rdf::TYPE).map(|class| (class.clone(), property.clone())));
            }
        }
        Ok(Self { earlier, later, many_valued })
    }

    /// The owner's triples with the change made. A resource that the starter dropped stays if it `is_in_use`.
    pub fn merged(&self, own: &Graph, is_in_use: impl Fn(NamedNodeRef<'_>) -> bool) -> Graph {
        let own = resources(own);
        let mut merged = Resources::default();
        for (subject, description) in &own {
            let is_needed = matches!(subject, NamedOrBlankNode::NamedNode(node) if is_in_use(node.as_ref()));
            let updated = self.updated(subject, description).or_else(|| is_needed.then(|| description.clone()));
            merged.extend(updated.map(|description| (subject.clone(), description)));
        }
        merged.extend(self.added(&own));
        self.mend_references(&own, &mut merged);
        yield_spellings(&own, &mut merged);
        let triples = merged.into_iter().flat_map(|(subject, description)| {
            description.into_iter().map(move |(property, value)| Triple::new(subject.clone(), property, value))
        });
        triples.collect()
    }

    /// The new text of each of the `draft` files that must change for them to state `wanted`.
    ///
    /// A resource that none of them has goes into the starter's file for it, or else into `spare_file`.
    pub fn rewritten(&self, draft: &OntologyFiles, wanted: &Graph, spare_file: &str) -> BTreeMap<String, String> {
        // Only owners write blank nodes, so the merge changes none; but each parsing labels them anew.
        let [held, wanted_resources] = [&draft.stated(), wanted].map(|graph| {
            let mut found = resources(graph);
            found.values_mut().for_each(|description| description.retain(|(_, value)| !value.is_blank_node()));
            found
        });
        let differs = |subject: &&NamedOrBlankNode| held.get(*subject) != wanted_resources.get(*subject);
        let changed = held.keys().chain(wanted_resources.keys()).filter(differs);
        let mut changed: Vec<NamedNode> = changed.filter_map(|subject| named(&subject.clone().into())).collect();
        changed.sort();
        changed.dedup();
        let home = |resource: &NamedNode| {
            let file = self.later.homes.get(&NamedOrBlankNode::from(resource.clone()));
            file.filter(|file| draft.has_file(file)).map_or(spare_file, String::as_str).to_owned()
        };
        draft.rewritten(wanted, &changed, home)
    }

    /// One of the owner's resources after the change; none if the starter dropped it and the owner never touched it.
    fn updated(&self, subject: &NamedOrBlankNode, own: &Description) -> Option<Description> {
        let (earlier, later) = (self.earlier.resources.get(subject), self.later.resources.get(subject));
        match (earlier, later) {
            _ if earlier == Some(own) => later.cloned(),
            // One rule's level beside another's conditions would be a rule that nobody wrote.
            (Some(earlier), Some(later)) if !is_a(own, tb::GRADING_RULE) => Some(self.combined(earlier, own, later)),
            // A term's name says what it is, so both mean the same by it. That is not so for a numbered resource.
            (None, Some(later)) if is_a(own, tb::TERM_CLASS) => {
                Some(self.combined(&Description::default(), own, later))
            }
            _ => Some(own.clone()),
        }
    }

    /// Both sides' changes to one resource. Where a property has room for one value and both set it, the owner's stays.
    fn combined(&self, earlier: &Description, own: &Description, later: &Description) -> Description {
        let edited: FxHashSet<_> = own.symmetric_difference(earlier).map(slot).collect();
        let kept = own.iter().filter(|value| later.contains(*value) || !earlier.contains(*value));
        let has_room = |value: &&Value| self.takes_many(own, &value.0) || !edited.contains(&slot(value));
        kept.chain(later.difference(earlier).filter(has_room)).cloned().collect()
    }

    fn takes_many(&self, description: &Description, property: &NamedNode) -> bool {
        objects(description, rdf::TYPE).any(|class| self.many_valued.contains(&(class.clone(), property.clone())))
    }

    /// The starter's new resources, but for those that the owner has shown not to want.
    fn added(&self, own: &Resources) -> Resources {
        let starter_files =
            self.earlier.homes.iter().filter(|(subject, _)| self.earlier.resources.contains_key(*subject));
        let mut emptied: FxHashSet<&String> = starter_files.map(|(_, file)| file).collect();
        for file in own.keys().filter_map(|subject| self.earlier.homes.get(subject)) {
            emptied.remove(file);
        }
        let is_owners = |subject: &NamedOrBlankNode| !self.earlier.resources.contains_key(subject);
        let owners = own.iter().filter(|(subject, description)| is_owners(subject) && !is_retired(description));
        let taken: FxHashSet<_> = owners.filter_map(|(_, description)| code(description)).collect();
        let is_under_retired_cause = |description: &Description| {
            let mut parents = objects(description, skos::BROADER).filter_map(|parent| own.get(&subject_of(parent)?));
            is_a(description, tb::CAUSE_CLASS) && parents.any(is_retired)
        };
        let is_wanted = |subject: &NamedOrBlankNode, description: &Description| {
            self.later.homes.get(subject).is_none_or(|file| !emptied.contains(file))
                && code(description).is_none_or(|code| !taken.contains(&code))
                && !is_under_retired_cause(description)
        };
        let new = self.later.resources.iter().filter(|(subject, _)| is_owners(subject) && !own.contains_key(*subject));
        new.filter(|(subject, description)| is_wanted(subject, description))
            .map(|(subject, description)| (subject.clone(), description.clone()))
            .collect()
    }

    /// Leaves nothing pointing at a resource that one side removed.
    fn mend_references(&self, own: &Resources, merged: &mut Resources) {
        loop {
            let broken = self.broken_references(own, merged);
            if broken.is_empty() {
                return;
            }
            for (subject, value, target) in broken {
                let Some(description) = merged.get_mut(&subject) else { continue };
                if let Some(dropped) = own.get(&target) {
                    merged.insert(target, dropped.clone());
                } else if self.takes_many(description, &value.0) && !is_a(description, tb::GRADING_RULE) {
                    description.remove(&value);
                } else if let Some(as_it_was) = own.get(&subject) {
                    description.clone_from(as_it_was);
                } else {
                    // A rule without one of its conditions would match more than it says.
                    merged.remove(&subject);
                }
            }
        }
    }

    /// Each subject and value that the merge would leave pointing at nothing, with the resource that is missing.
    fn broken_references(
        &self,
        own: &Resources,
        merged: &Resources,
    ) -> Vec<(NamedOrBlankNode, Value, NamedOrBlankNode)> {
        let mut broken = Vec::new();
        for (subject, description) in merged {
            for value in description {
                let is_new = own.get(subject).is_none_or(|own| !own.contains(value));
                let targets = [Some(value.0.clone().into()), subject_of(&value.1)].into_iter().flatten();
                let missing = targets.filter(|target| {
                    !merged.contains_key(target)
                        && (own.contains_key(target) || is_new && self.later.resources.contains_key(target))
                });
                broken.extend(missing.map(|target| (subject.clone(), value.clone(), target)));
            }
        }
        broken
    }
}

/// Leaves each spelling with the term that the owner has it for. A new term by that very name is merged into that one.
fn yield_spellings(own: &Resources, merged: &mut Resources) {
    let was_there = |subject: &NamedOrBlankNode, value: &Value| own.get(subject).is_some_and(|own| own.contains(value));
    let mut holders = FxHashMap::default();
    let mut newcomers = Vec::new();
    for (subject, description) in merged.iter().filter(|(_, found)| is_a(found, tb::TERM_CLASS)) {
        for value in
            description.iter().filter(|(property, _)| *property == skos::PREF_LABEL || *property == skos::ALT_LABEL)
        {
            let Term::Literal(label) = &value.1 else { continue };
            if !was_there(subject, value) {
                newcomers.push((fold(label.value()), subject.clone(), value.clone()));
            } else if !is_retired(description) {
                holders.insert(fold(label.value()), subject.clone());
            }
        }
    }
    newcomers.sort_by(|first, second| second.0.cmp(&first.0));
    for (spelling, subject, value) in newcomers {
        let Some(holder) = holders.get(&spelling).filter(|holder| **holder != subject) else { continue };
        let Some(description) = merged.get_mut(&subject) else { continue };
        if value.0 == skos::ALT_LABEL {
            description.remove(&value);
        } else if let Some(as_it_was) = own.get(&subject) {
            description.remove(&value);
            description.extend(as_it_was.iter().filter(|earlier| slot(earlier) == slot(&value)).cloned());
        } else if !is_retired(description) {
            description.insert((tb::REPLACED_BY.into_owned(), holder.clone().into()));
        }
    }
}

fn resources(graph: &Graph) -> Resources {
    let mut found = Resources::default();
    for Triple { subject, predicate, object } in graph.iter().map(|triple| triple.into_owned()) {
        found.entry(subject).or_default().insert((predicate, object));
    }
    found
}

/// A value's property and language. A label has room for one value in each language.
fn slot((property, value): &Value) -> (&NamedNode, Option<&str>) {
    (property, if let Term::Literal(literal) = value { literal.language() } else { None })
}

fn objects<'a>(description: &'a Description, property: NamedNodeRef<'a>) -> impl Iterator<Item = &'a Term> {
    description.iter().filter(move |(own, _)| *own == property).map(|(_, value)| value)
}

fn named(term: &Term) -> Option<NamedNode> {
    if let Term::NamedNode(node) = term { Some(node.clone()) } else { None }
}

fn subject_of(term: &Term) -> Option<NamedOrBlankNode> {
    named(term).map(Into::into)
}

fn is_a(description: &Description, class: NamedNodeRef<'_>) -> bool {
    objects(description, rdf::TYPE).any(|own| own.as_ref() == class.into())
}

/// Whether it is retired or merged, and so has given up its codes and labels.
fn is_retired(description: &Description) -> bool {
    let is_true = |flag: &Term| matches!(flag, Term::Literal(flag) if flag.value() == "true");
    objects(description, owl::DEPRECATED).any(is_true) || objects(description, tb::REPLACED_BY).next().is_some()
}

fn code(description: &Description) -> Option<(NamedNodeRef<'static>, String)> {
    let class = CODED.into_iter().find(|&class| is_a(description, class))?;
    match objects(description, skos::NOTATION).next()? {
        Term::Literal(code) => Some((class, fold(code.value()))),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ns::PREFIXES;
    use crate::{starter_graph, write_turtle};

    fn files(turtle: &str) -> BTreeMap<String, String> {
        let prefixes: String = PREFIXES.iter().map(|(name, base)| format!("@prefix {name}: <{base}> . ")).collect();
        let file = |(at, text)| (format!("{at}.ttl"), format!("{prefixes}{text}"));
        turtle.split('|').enumerate().map(file).collect()
    }

    fn graph(turtle: &str) -> Graph {
        OntologyFiles::parse(&files(turtle)).unwrap().graph()
    }

    #[test]
    fn the_owner_s_edits_stay_and_the_rest_follows_the_starter() {
        let many = "term:z a tb:Term ; skos:altLabel 'y', 'z' ; skos:broader term:x, term:y .";
        let a = "term:a a tb:Term ; skos:prefLabel";
        let b = "term:b a tb:Term ; skos:prefLabel";
        let r = "rule:r a tb:GradingRule ;";
        // What is tested; then the earlier starter, the owner's, the later starter and the merge. `|` parts files.
        let cases = [
            ("untouched", [format!("{a} '1' ."), format!("{a} '1' ."), format!("{a} '2' ."), format!("{a} '2' .")]),
            ("both rename", [format!("{a} '1' ."), format!("{a} '2' ."), format!("{a} '3' ."), format!("{a} '2' .")]),
            (
                "both edit synonyms",
                ["'2', '3'", "'2', '4'", "'3', '5'", "'4', '5'"]
                    .map(|list| format!("{a} '1' ; skos:altLabel {list} .")),
            ),
            (
                "a deleted term stays deleted, and is not linked to",
                [
                    format!("{a} '1' ."),
                    String::new(),
                    format!("{a} '1' . {b} '2' ; skos:broader term:a ."),
                    format!("{b} '2' ."),
                ],
            ),
            (
                "a new rule on a deleted term stays out",
                [format!("{a} '1' ."), String::new(), format!("{a} '1' . {r} tb:mode term:a ."), String::new()],
            ),
            ("a dropped term goes", [format!("{a} '1' ."), format!("{a} '1' ."), String::new(), String::new()]),
            (
                "unless the owner links to it",
                [
                    format!("{a} '1' ."),
                    format!("{a} '1' . {r} tb:mode term:a ."),
                    String::new(),
                    format!("{a} '1' . {r} tb:mode term:a ."),
                ],
            ),
            (
                "an edited rule stays whole",
                ["1 ; tb:maxVoltage 10", "2 ; tb:maxVoltage 10", "1 ; tb:maxVoltage 35", "2 ; tb:maxVoltage 10"]
                    .map(|values| format!("{r} tb:level {values} .")),
            ),
            (
                "the owner's spelling wins",
                [
                    String::new(),
                    format!("{a} '1' ; skos:altLabel '2' ."),
                    format!("{b} '1' ; skos:altLabel '2', '3' ."),
                    format!("{a} '1' ; skos:altLabel '2' . {b} '1' ; skos:altLabel '3' ; tb:replacedBy term:a ."),
                ],
            ),
            (
                "the owner's code wins",
                [
                    String::new(),
                    format!("{r} skos:notation 'R9' ."),
                    "rule:s a tb:GradingRule ; skos:notation 'r9' .".into(),
                    format!("{r} skos:notation 'R9' ."),
                ],
            ),
            (
                "a deleted file gains nothing",
                [format!("|{a} '1' ."), String::new(), format!("|{b} '2' ."), String::new()],
            ),
        ];
        for (name, sides) in cases {
            let [earlier, own, later, wanted] = sides.map(|turtle| format!("{many} {turtle}"));
            let change = StarterChange::new(&files(&earlier), &files(&later)).unwrap();
            let merged = change.merged(&graph(&own), |_| false);
            assert_eq!(write_turtle(&merged), write_turtle(&graph(&wanted)), "{name}");
            assert_eq!(write_turtle(&change.merged(&merged, |_| false)), write_turtle(&merged), "{name}, merged again");
        }
    }

    #[test]
    fn the_starter_has_no_blank_node_for_a_merge_to_lose_track_of() {
        assert!(starter_graph().iter().all(|triple| !triple.subject.is_blank_node() && !triple.object.is_blank_node()));
    }
}
