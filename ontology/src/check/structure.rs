//! The faults that SHACL Core cannot state, because they lie between resources.

use std::collections::BTreeMap;

use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{Graph, NamedNode, NamedNodeRef, NamedOrBlankNodeRef, TermRef, TripleRef};
use rustc_hash::{FxHashMap, FxHashSet};
use tailboard_shacl::SH;
use tailboard_text::{Language, fold};

use super::{Checker, Diagnostic};
use crate::ns::{owl, skos, tb};
use crate::{GradingRule, Ontology, abbreviated};

const SKOS_PROPERTIES: &str = "prefLabel altLabel hiddenLabel notation broader narrower related broaderTransitive \
    narrowerTransitive semanticRelation definition note scopeNote historyNote changeNote editorialNote example inScheme \
    topConceptOf hasTopConcept member memberList exactMatch closeMatch broadMatch narrowMatch relatedMatch mappingRelation";

impl<'a> Checker<'a> {
    fn place_of(&self, triple: TripleRef<'_>) -> Option<super::Place<'a>> {
        self.place(triple.subject.into(), Some(triple.predicate), Some(triple.object))
    }

    fn report(&mut self, triple: TripleRef<'_>, cause: String, remedy: impl Into<String>) {
        self.found.push(Diagnostic::error(cause, remedy).at(self.place_of(triple)));
    }

    fn has(&self, subject: NamedOrBlankNodeRef<'_>, property: NamedNodeRef<'_>) -> bool {
        self.graph.object_for_subject_predicate(subject, property).is_some()
    }

    /// Names that nothing defines. A misspelt property matters most: a rule without its condition matches anything.
    pub(super) fn references(&mut self) {
        let defined: FxHashSet<TermRef<'a>> = self.graph.iter().map(|triple| triple.subject.into()).collect();
        let mut untyped = FxHashSet::default();
        for triple in self.graph {
            let property = triple.predicate.as_str();
            let is_ours = property.starts_with(tb::BASE);
            let is_misspelt_skos = property
                .strip_prefix(skos::BASE)
                .is_some_and(|name| !SKOS_PROPERTIES.split_whitespace().any(|known| known == name));
            if is_misspelt_skos || is_ours && !defined.contains(&triple.predicate.into()) {
                let cause = format!("the property {} is not defined", abbreviated(triple.predicate));
                self.report(triple, cause, suggestion(triple.predicate, &defined));
            }
            if let TermRef::NamedNode(object) = triple.object
                && (is_ours
                    || [skos::BROADER, skos::IN_SCHEME].contains(&triple.predicate)
                    || object.as_str().starts_with(tb::BASE))
                && !defined.contains(&triple.object)
            {
                let cause =
                    format!("{} refers to {}, which is not defined", abbreviated(triple.subject), abbreviated(object));
                self.report(triple, cause, suggestion(object, &defined));
                self.dangling.push(triple.object);
            }
            let describes = is_ours || [skos::ALT_LABEL, skos::BROADER].contains(&triple.predicate);
            if describes && !self.has(triple.subject, rdf::TYPE) && untyped.insert(triple.subject) {
                let cause = format!(
                    "{} has no class, so nothing that is said of it has any effect",
                    abbreviated(triple.subject)
                );
                self.report(triple, cause, "correct its name, or give it a class such as `a tb:Term`");
            }
        }
    }

    /// A shape whose target class is misspelt checks nothing, and so never fails.
    pub(super) fn targets(&mut self, shapes: &Graph) {
        let named: FxHashSet<TermRef<'a>> = self.graph.iter().map(|triple| triple.subject.into()).collect();
        let target_class = NamedNode::new_unchecked(format!("{SH}targetClass"));
        for triple in shapes.triples_for_predicate(&target_class) {
            let TermRef::NamedNode(class) = triple.object else { continue };
            let mut uses = self.graph.triples_for_object(class);
            if !named.contains(&triple.object) && uses.all(|used| used.predicate == triple.predicate) {
                let cause =
                    format!("a shape targets {}, which is not defined, so it checks nothing", abbreviated(class));
                self.report(triple, cause, suggestion(class, &named));
            }
        }
    }

    /// Only `skos:broader` is read, so a `skos:narrower` without it leaves two roots.
    pub(super) fn narrower_links(&mut self) {
        for triple in self.graph.triples_for_predicate(skos::NARROWER) {
            let TermRef::NamedNode(child) = triple.object else { continue };
            if !self.graph.contains(TripleRef::new(child, skos::BROADER, triple.subject)) {
                let remedy = format!("write {} skos:broader {}", abbreviated(child), abbreviated(triple.subject));
                let fault = Diagnostic::error("skos:narrower has no effect by itself", remedy);
                self.found.push(Diagnostic { is_error: false, ..fault }.at(self.place_of(triple)));
            }
        }
    }

    pub(super) fn cycles(&mut self) {
        for property in [skos::BROADER, tb::REPLACED_BY, rdfs::SUB_CLASS_OF] {
            let mut links = FxHashMap::<TermRef<'a>, Vec<TripleRef<'a>>>::default();
            for triple in self.graph.triples_for_predicate(property) {
                links.entry(triple.subject.into()).or_default().push(triple);
            }
            // Depth first; `path` holds the links from the starting node to the present one.
            for start in links.keys().copied().collect::<Vec<_>>() {
                let mut path: Vec<TripleRef<'a>> = Vec::new();
                loop {
                    let node = path.last().map_or(start, |link| link.object);
                    let Some(link) = links.get_mut(&node).and_then(Vec::pop) else {
                        if path.pop().is_none() {
                            break;
                        }
                        continue;
                    };
                    path.push(link);
                    if let Some(first) = path.iter().position(|step| link.object == step.subject.into()) {
                        self.report_cycle(&path[first..]);
                        path.pop();
                    }
                }
            }
        }
    }

    fn report_cycle(&mut self, links: &[TripleRef<'a>]) {
        let last = (0..links.len()).max_by_key(|&at| self.place_of(links[at])).unwrap_or_default();
        let steps = links.iter().cycle().skip(last).take(links.len()).map(|&link| self.named_with_place(link));
        let steps: Vec<_> = steps.chain([abbreviated(links[last].subject)]).collect();
        let cause = format!("{} goes round in a cycle: {}", abbreviated(links[last].predicate), steps.join(" → "));
        self.report(links[last], cause, "remove one of these links");
    }

    fn named_with_place(&self, triple: TripleRef<'_>) -> String {
        let place = self.place_of(triple).map_or("imported".into(), |(file, line)| format!("{file}:{line}"));
        format!("{} ({place})", abbreviated(triple.subject))
    }

    /// Reports each value of `properties` that two instances of `class` share within one `scope`, at the later one.
    fn clashes(
        &mut self,
        class: NamedNodeRef<'a>,
        properties: &[NamedNodeRef<'a>],
        scope: Option<NamedNodeRef<'a>>,
        what: &str,
        remedy: &str,
    ) {
        let graph = self.graph;
        let mut claims = BTreeMap::<(String, String), Vec<TripleRef<'a>>>::new();
        for subject in graph.subjects_for_predicate_object(rdf::TYPE, class) {
            // What is retired or merged has given up its codes and labels.
            let is_retired = matches!(graph.object_for_subject_predicate(subject, owl::DEPRECATED), Some(TermRef::Literal(flag)) if flag.value() == "true");
            // Each imported table numbers its rules for itself.
            let is_imported_rule = class == tb::GRADING_RULE && self.place(subject.into(), None, None).is_none();
            // A catalogue's codes take the place of the starter's.
            if is_retired || is_imported_rule || self.has(subject, tb::LISTED) || self.has(subject, tb::REPLACED_BY) {
                continue;
            }
            let scope = scope
                .and_then(|scope| graph.object_for_subject_predicate(subject, scope))
                .map(|scope| scope.to_string());
            for triple in graph.triples_for_subject(subject).filter(|triple| properties.contains(&triple.predicate)) {
                let TermRef::Literal(value) = triple.object else { continue };
                let holders = claims.entry((scope.clone().unwrap_or_default(), fold(value.value()))).or_default();
                if holders.last().is_none_or(|holder| holder.subject != subject) {
                    holders.push(triple);
                }
            }
        }
        for mut holders in claims.into_values().filter(|holders| holders.len() > 1) {
            holders.sort_by_key(|&holder| self.place_of(holder));
            for &later in &holders[1..] {
                let (value, first) = (abbreviated(later.object), self.named_with_place(holders[0]));
                self.report(
                    later,
                    format!("duplicate {what}: {value} belongs to both {} and {first}", abbreviated(later.subject)),
                    remedy,
                );
            }
        }
    }

    pub(super) fn codes(&mut self) {
        let remedy = "give one of them another code";
        for (class, scope) in [
            (tb::CAUSE_CLASS, None),
            (tb::TYPICAL_VIOLATION, None),
            (tb::GRADING_RULE, None),
            (tb::CODE_LIST, None),
            (tb::FACTOR, None),
            (tb::ENTITY_TYPE_CLASS, Some(tb::FOUND_IN)),
            (tb::LEVEL_CLASS, Some(tb::SCALE)),
            (tb::CODE, Some(skos::IN_SCHEME)),
        ] {
            self.clashes(class, &[skos::NOTATION, tb::ALIAS_CODE], scope, "code", remedy);
        }
        self.clashes(tb::LEVEL_CLASS, &[tb::RANK], Some(tb::SCALE), "rank", "rank each level of a scale differently");
    }

    pub(super) fn synonyms(&mut self) {
        let labels = [skos::PREF_LABEL, skos::ALT_LABEL];
        self.clashes(
            tb::TERM_CLASS,
            &labels,
            None,
            "synonym",
            "leave it with one term, or merge the two with tb:replacedBy",
        );
        self.clashes(tb::LEVEL_CLASS, &labels, Some(tb::SCALE), "synonym", "leave it with one level");
        self.clashes(tb::CODE, &labels, Some(skos::IN_SCHEME), "synonym", "leave it with one code of the list");
    }

    pub(super) fn retired_terms(&mut self, ontology: &Ontology) {
        for rule in ontology.rules.iter().filter(|rule| !rule.example) {
            let terms = [&rule.equipment, &rule.acts, &rule.modes, &rule.positions].into_iter().flatten();
            for term in terms.filter_map(|iri| ontology.vocabulary.get(iri)).filter(|term| term.retired) {
                let [rule, term] = [&rule.iri, &term.iri].map(|iri| NamedNodeRef::new_unchecked(iri));
                let cause = format!(
                    "{} needs {}, which is retired and is no longer found in any job",
                    abbreviated(rule),
                    abbreviated(term)
                );
                self.report(
                    TripleRef::new(rule, rdf::TYPE, tb::GRADING_RULE),
                    cause,
                    "merge the term with tb:replacedBy instead, or change the rule",
                );
            }
        }
    }

    /// Rules that give the same work two levels. An imported table may, since its owner cannot mend it in these files.
    pub(super) fn contradictions(&mut self, ontology: &Ontology) {
        let mut first_rules = FxHashMap::default();
        for rule in &ontology.rules {
            let scale = ontology.level(&rule.level).map(|(scale, _)| &scale.iri);
            let first = *first_rules.entry((rule.work(Language::Chinese), scale, rule.example)).or_insert(rule);
            if first.level == rule.level || first.row.is_some() && rule.row.is_some() {
                continue;
            }
            let mut pair = [first, rule].map(level_triple);
            pair.sort_by_key(|&rule| self.place_of(rule));
            let [earlier, later] =
                pair.map(|rule| format!("{} gives {}", self.named_with_place(rule), abbreviated(rule.object)));
            let cause = format!("conflicting rules: for the same work, {later} and {earlier}");
            self.report(pair[1], cause, "give both one level, or add the condition that tells them apart");
        }
    }
}

fn level_triple(rule: &GradingRule) -> TripleRef<'_> {
    TripleRef::new(NamedNodeRef::new_unchecked(&rule.iri), tb::LEVEL, NamedNodeRef::new_unchecked(&rule.level))
}

fn suggestion(missing: NamedNodeRef<'_>, defined: &FxHashSet<TermRef<'_>>) -> String {
    let skos = SKOS_PROPERTIES.split_whitespace().map(|name| format!("skos:{name}"));
    let missing = abbreviated(missing);
    let names = defined.iter().map(|&name| abbreviated(name)).chain(skos);
    let nearest = names.map(|name| (strsim::damerau_levenshtein(&name, &missing), name)).min();
    match nearest.filter(|(distance, _)| *distance <= 2) {
        Some((_, name)) => format!("write {name} if that is meant, or define {missing}"),
        None => format!("correct the name, or define {missing}"),
    }
}
