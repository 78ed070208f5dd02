//! Which grading rules a task meets.

use oxrdf::NamedNodeRef;
use tailboard_text::{Folded, Voltage, VoltageRange, fold, quantities, voltages};

use crate::{Task, Word, read_tasks};
use tailboard_ontology::ns::term;
use tailboard_ontology::{GradingRule, Level, Ontology, Scale, Term, Vocabulary};

/// One kind of condition that a rule can set.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Facet {
    Voltage,
    Equipment,
    Act,
    Mode,
    Position,
    Qualifier,
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
enum Fit {
    No,
    /// The task does not say.
    Open,
    Yes,
}

/// A rule that a task meets, or would if its open facets fell the rule's way.
#[derive(Clone, Debug)]
pub struct RuleMatch<'a> {
    pub rule: &'a GradingRule,
    pub level: &'a Level,
    pub open: Vec<Facet>,
}

/// What the rules say of one task.
#[derive(Clone, Debug, Default)]
pub struct Ruling<'a> {
    /// The most severe first; of equally severe ones, the surest and then the narrowest.
    pub matches: Vec<RuleMatch<'a>>,
    /// Whether each act of the task has a rule that names its work, so that the floor can stand as a level.
    pub covered: bool,
}

impl<'a> Ruling<'a> {
    /// The most severe rule that the task could meet.
    pub fn floor(&self) -> Option<&RuleMatch<'a>> {
        self.matches.first()
    }

    /// The most severe rule that it meets whatever it leaves out.
    pub fn certain(&self) -> Option<&RuleMatch<'a>> {
        self.matches.iter().find(|found| found.open.is_empty())
    }
}

/// The rules in force on one scale.
pub struct RuleBook<'a> {
    vocabulary: &'a Vocabulary,
    rules: Vec<(&'a GradingRule, &'a Level)>,
    levels: usize,
}

impl<'a> RuleBook<'a> {
    /// The ontology's rules on `scale`. Example rules count only if they are adopted.
    pub fn new(ontology: &'a Ontology, scale: &'a Scale, with_examples: bool) -> Self {
        Self::of(&ontology.vocabulary, scale, ontology.rules.iter().filter(|rule| with_examples || !rule.example))
    }

    /// Those of `rules` that are on `scale`.
    pub fn of(vocabulary: &'a Vocabulary, scale: &'a Scale, rules: impl IntoIterator<Item = &'a GradingRule>) -> Self {
        let on_scale = |rule: &'a GradingRule| Some((rule, scale.levels.iter().find(|level| level.iri == rule.level)?));
        Self { vocabulary, rules: rules.into_iter().filter_map(on_scale).collect(), levels: scale.levels.len() }
    }

    pub fn rules(&self) -> &[(&'a GradingRule, &'a Level)] {
        &self.rules
    }

    /// The most severe level that any task of a text could be given by rule.
    pub fn floor_of(&self, text: &str) -> Option<&'a Level> {
        let tasks = read_tasks(self.vocabulary, text);
        tasks.iter().filter_map(|task| Some(self.rule_on(task).floor()?.level)).min_by_key(|level| level.rank)
    }

    pub fn rule_on(&self, task: &Task<'_>) -> Ruling<'a> {
        let facts = Facts::new(self.vocabulary, task);
        let mut matches: Vec<_> = (self.rules.iter())
            .filter_map(|&(rule, level)| Some(RuleMatch { rule, level, open: facts.open_facets(rule)? }))
            .collect();
        // A table that has a row for 检修 itself does not mean 大修 by it.
        let is_named = |act: &Word<'_>| {
            let names = |rule: &GradingRule| rule.acts.contains(&act.term.iri) && facts.equipment(rule) == Fit::Yes;
            self.rules.iter().any(|(rule, _)| names(rule))
        };
        if task.acts.iter().all(is_named) {
            matches.retain(|found| !found.open.contains(&Facet::Act));
        }
        let depth = |iris: &[String]| iris.iter().map(|iri| self.vocabulary.ancestors(iri).count()).max();
        matches.sort_by_key(|RuleMatch { rule, level, open }| {
            (level.rank, open.len(), std::cmp::Reverse((depth(&rule.equipment), depth(&rule.acts), rule.voltage.min)))
        });
        // 变压器保护 may stand on the rule for 主变保护, unless that would be a confident low grade.
        let is_safe_guess = |found: &RuleMatch<'_>| {
            let is_bounded = found.rule.voltage.max.is_some() && !found.open.contains(&Facet::Voltage);
            let names_work = !task.acts.is_empty()
                && match found.rule.equipment.is_empty() {
                    true => !found.rule.acts.is_empty() && found.open == [Facet::Qualifier],
                    false => !task.equipment.is_empty(),
                };
            names_work && (is_bounded || 2 * found.level.rank < self.levels)
        };
        let naming = matches.iter().filter(|found| names_the_work(found) || is_safe_guess(found));
        let is_for_its_own_act =
            |rule: &&GradingRule| facts.any_of(&rule.acts, task.acts.iter().map(|act| act.term)) != Fit::No;
        let naming: Vec<_> = naming.map(|found| found.rule).filter(is_for_its_own_act).collect();
        let has_rule = |act: &Word<'_>| {
            let names = |rule: &&GradingRule| facts.any_of(&rule.acts, [act.term].into_iter()) != Fit::No;
            naming.iter().any(names)
        };
        let mut acts = task.acts.chunk_by(|compound, part| compound.span == part.span);
        // The unknown end of 线路巡视消隐 may be graver work than the patrol.
        let hides_nothing = !task.ends_unknown
            || matches.first().is_some_and(|floor| 2 * floor.level.rank < self.levels)
            || naming
                .iter()
                .flat_map(|rule| rule.qualifiers.iter().chain(&rule.wording))
                .any(|words| task.unread.contains(words));
        let covered = !naming.is_empty() && hides_nothing && acts.all(|readings| readings.iter().any(has_rule));
        Ruling { covered, matches }
    }
}

/// Whether a task is surely the rule's kind of work, though perhaps at another voltage or in another mode.
fn names_the_work(RuleMatch { rule, open, .. }: &RuleMatch<'_>) -> bool {
    let names_plant = !rule.equipment.is_empty() || !rule.wording.is_empty();
    open.iter().all(|facet| match facet {
        Facet::Equipment | Facet::Act | Facet::Qualifier => false,
        Facet::Voltage => true,
        Facet::Position => names_plant,
        Facet::Mode => names_plant || !rule.acts.is_empty(),
    })
}

/// The facets that `task` leaves open, or none if it cannot meet `rule`.
pub fn open_facets(rule: &GradingRule, vocabulary: &Vocabulary, task: &Task<'_>) -> Option<Vec<Facet>> {
    Facts::new(vocabulary, task).open_facets(rule)
}

/// A task as rules see it.
struct Facts<'t, 'a> {
    vocabulary: &'a Vocabulary,
    task: &'t Task<'a>,
    worked_on: Vec<&'a Term>,
    /// All that it says of its equipment is 设备 or the like.
    is_on_anything: bool,
}

impl<'t, 'a> Facts<'t, 'a> {
    fn new(vocabulary: &'a Vocabulary, task: &'t Task<'a>) -> Self {
        let is_on_anything =
            task.unread.is_empty() && matches!(task.equipment[..], [only] if vocabulary.stands_for_anything(only.term));
        Self { vocabulary, task, worked_on: task.worked_on(vocabulary), is_on_anything }
    }

    fn open_facets(&self, rule: &GradingRule) -> Option<Vec<Facet>> {
        let mut open = Vec::new();
        let mut check = |facet, fit| {
            if fit == Fit::Open {
                open.push(facet);
            }
            (fit != Fit::No).then_some(())
        };
        check(Facet::Voltage, self.voltage(rule.voltage))?;
        check(
            Facet::Act,
            self.any_of(&rule.acts, self.task.acts.iter().chain(&self.task.incidental).map(|word| word.term)),
        )?;
        check(Facet::Equipment, self.equipment(rule))?;
        check(Facet::Mode, rule.modes.iter().map(|mode| self.mode(mode)).max().unwrap_or(Fit::Yes))?;
        check(
            Facet::Position,
            self.any_of(&rule.positions, self.task.places.iter().map(|word| word.term)).max(Fit::Open),
        )?;
        check(Facet::Qualifier, rule.qualifiers.iter().map(|words| self.qualifier(words)).min().unwrap_or(Fit::Yes))?;
        let has_wording = rule.wording.iter().all(|words| self.task.wording.contains(&fold(words)));
        let says_something =
            self.task.names_work() || !rule.wording.is_empty() || !rule.positions.is_empty() && open.is_empty();
        let is_only_a_mode = rule.equipment.is_empty() && rule.acts.is_empty() && rule.wording.is_empty();
        let is_far_fetched =
            is_only_a_mode && open.contains(&Facet::Mode) && self.task.modes.is_empty() && !self.could_be_live();
        (has_wording && says_something && !is_far_fetched && !self.is_excepted(rule)).then_some(open)
    }

    /// A rule for 带电作业 as such is not meant for a patrol, a trench or a relay unless the ticket says so.
    fn could_be_live(&self) -> bool {
        let is = |held: &Term, kinds: &[NamedNodeRef<'_>]| {
            kinds.iter().any(|kind| self.vocabulary.is_a(&held.iri, kind.as_str()))
        };
        self.worked_on.iter().any(|held| !is(held, &[term::SECONDARY_EQUIPMENT]))
            && (self.task.acts.is_empty()
                || self.task.acts.iter().any(|act| !is(act.term, &[term::PATROL, term::SITE_SURVEY])))
    }

    /// A narrower term meets a broader one. A broader one, such as 保护 for 母差保护, leaves it open.
    fn any_of<'x>(&self, wanted: &[String], held: impl Iterator<Item = &'x Term>) -> Fit {
        let fit = |held: &Term, wanted: &str| match () {
            () if self.vocabulary.is_a(&held.iri, wanted) => Fit::Yes,
            () if self.vocabulary.is_a(wanted, &held.iri) => Fit::Open,
            () => Fit::No,
        };
        let best = held.flat_map(|held| wanted.iter().map(move |wanted| fit(held, wanted))).max();
        if wanted.is_empty() { Fit::Yes } else { best.unwrap_or(Fit::No) }
    }

    fn equipment(&self, rule: &GradingRule) -> Fit {
        if self.any_of(&rule.equipment, self.worked_on.iter().copied()) == Fit::Yes {
            return Fit::Yes;
        }
        if self.is_on_anything {
            return Fit::Open;
        }
        // A whole whose part is named is not vague: 线路绝缘子更换 is not perhaps 导线更换.
        let named = &self.task.equipment;
        let vague = named.iter().enumerate().filter(|(at, word)| word.term.general || at + 1 == named.len());
        // With nothing else known to be worked on, the line that a task names may be.
        let context = self.task.context.iter().filter(|_| named.is_empty());
        self.any_of(&rule.equipment, vague.map(|(_, word)| word).chain(context).map(|word| word.term)).min(Fit::Open)
    }

    fn voltage(&self, wanted: VoltageRange) -> Fit {
        let (stated, station) = (&self.task.voltages, self.task.station.map(|station| station.range));
        if wanted == VoltageRange::default() || stated.iter().any(|voltage| voltage.range.meets(wanted)) {
            return Fit::Yes;
        }
        match station {
            Some(station) if station.meets(wanted) && stated.is_empty() => Fit::Yes,
            Some(station) if (VoltageRange { min: None, ..station }).meets(wanted) => Fit::Open,
            None if stated.is_empty() && (VoltageRange { min: None, max: self.ceiling() }).meets(wanted) => Fit::Open,
            _ => Fit::No,
        }
    }

    /// The highest voltage that the equipment can have, if all of it is of a kind that has one.
    fn ceiling(&self) -> Option<Voltage> {
        let ceilings = self
            .task
            .equipment
            .iter()
            .map(|word| self.vocabulary.ancestors(&word.term.iri).find_map(|term| term.max_voltage));
        ceilings.collect::<Option<Vec<_>>>()?.into_iter().max()
    }

    fn mode(&self, wanted: &str) -> Fit {
        let has = |mode: &str| self.task.modes.iter().any(|word| self.vocabulary.is_a(&word.term.iri, mode));
        let is = |mode: NamedNodeRef<'_>| self.vocabulary.is_a(wanted, mode.as_str());
        let (dead, in_service) = (has(term::DE_ENERGISED.as_str()), has(term::NOT_DE_ENERGISED.as_str()));
        match () {
            () if has(wanted) => Fit::Yes,
            // Work on plant in service is near live parts, and may be on them.
            () if in_service && !is(term::DE_ENERGISED) => Fit::Open,
            () if dead || in_service => Fit::No,
            () => Fit::Open,
        }
    }

    fn has_term(&self, iri: &str) -> bool {
        let mut terms = self.task.words().map(|word| word.term).chain(self.worked_on.iter().copied());
        terms.any(|term| self.vocabulary.is_a(&term.iri, iri))
    }

    fn qualifier(&self, words: &str) -> Fit {
        let words = Folded::new(words);
        if let [wanted] = quantities(&words)[..] {
            let stated = self.task.quantities.iter().filter(|stated| stated.unit == wanted.unit);
            return stated
                .map(|stated| if stated.overlaps(&wanted) { Fit::Yes } else { Fit::No })
                .max()
                .unwrap_or(Fit::Open);
        }
        let is_there = match self.vocabulary.named(words.as_str()) {
            Some(term) if self.has_term(&term.iri) => true,
            None if !words.as_str().is_ascii() => {
                // Most of its characters will do, so that a rewording still meets it.
                let shared = words.as_str().chars().filter(|&c| self.task.wording.contains(c)).count();
                2 * shared > words.as_str().chars().count()
            }
            _ => self.task.wording.contains(words.as_str()),
        };
        if is_there { Fit::Yes } else { Fit::Open }
    }

    /// An exception lifts a rule only from a task that surely falls under it.
    fn is_excepted(&self, rule: &GradingRule) -> bool {
        let falls_under = |words: &String| {
            let words = Folded::new(words);
            let (stated, terms, excepted) = (&self.task.voltages, self.vocabulary.find(&words), voltages(&words));
            let within =
                |bound: Option<_>| bound.is_some_and(|bound| excepted.iter().any(|one| one.range.contains(bound)));
            let at_its_voltage =
                !stated.is_empty() && stated.iter().all(|one| within(one.range.min) && within(one.range.max));
            if terms.is_empty() && excepted.is_empty() {
                return self.task.unread.iter().any(|unread| unread.contains(words.as_str()));
            }
            (excepted.is_empty() || at_its_voltage) && terms.iter().all(|(_, term)| self.has_term(&term.iri))
        };
        rule.exceptions.iter().any(|iri| self.has_term(iri)) || rule.unless.iter().any(falls_under)
    }
}
