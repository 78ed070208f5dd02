//! What plant a task is on, and whether other words are about the same plant.

use oxrdf::NamedNodeRef;
use tailboard_text::{Span, numeral};

use super::cues;
use super::marks::{Mark, Marked, is_a};
use super::{Task, Word};
use tailboard_ontology::ns::term;
use tailboard_ontology::{Kind, Term, Vocabulary};

/// Plant whose voltage no neighbour tells: it spans several, or serves the whole station.
const STATION_WIDE: [NamedNodeRef<'static>; 4] =
    [term::MAIN_TRANSFORMER, term::MAIN_TRANSFORMER_PROTECTION, term::DC_SYSTEM, term::UPS];
/// What a line carries, and so is dead with it.
const ON_A_LINE: [NamedNodeRef<'static>; 3] = [term::LINE, term::CABLE, term::DISTRIBUTION_EQUIPMENT];

/// Joins a compound that other words have parted (主变第三套保护), and tells the plant from its secondary equipment.
pub(super) fn settle_equipment<'a>(
    vocabulary: &'a Vocabulary,
    marked: &Marked<'a>,
    task: &mut Task<'a>,
    has_other_object: bool,
) {
    for at in (1..task.equipment.len()).rev() {
        let (first, second) = (task.equipment[at - 1], task.equipment[at]);
        let name = [first, second].map(|word| marked.text.slice(word.span)).concat();
        if let Some(term) =
            vocabulary.named(&name).filter(|term| term.kind == first.term.kind && first.span < second.span)
        {
            task.equipment.splice(at - 1..=at, [Word { span: Span::new(first.span.start, second.span.end), term }]);
        }
    }
    let all = task.equipment.clone();
    let is_secondary = |word: &Word<'_>| is_secondary(vocabulary, word);
    let acts = &task.acts;
    let is_context = |word: &Word<'_>| {
        let unparted = |later: &Word<'_>| !acts.iter().any(|act| word.span < act.span && act.span < later.span);
        // The pole of 41号杆更换柱上开关 is where the work is.
        let is_numbered_pole = is_a(vocabulary, word.term, term::LINE)
            && marked.text.slice(word.span).contains(|c: char| c.is_ascii_digit());
        let mut later = all.iter().filter(|later| word.span < later.span);
        !is_secondary(word)
            && later.any(|later| {
                is_secondary(later) && unparted(later) || is_numbered_pole && later.term.iri != word.term.iri
            })
    };
    task.context.extend(task.equipment.extract_if(.., |word| is_context(word)));
    // 保护 and 装置 add nothing to 母差保护.
    let says_more = |vague: &Word<'_>, other: &Word<'_>| {
        !other.term.general && (vague.term.broader.is_empty() || vocabulary.is_a(&other.term.iri, &vague.term.iri))
    };
    let kept = task.equipment.clone();
    task.equipment.retain(|word| !(word.term.general && kept.iter().any(|other| says_more(word, other))));
    // A line that is only named is what is worked on if nothing else is, known or not. The drone of a patrol is not.
    let is_patrol = !task.acts.is_empty() && task.acts.iter().all(|act| is_a(vocabulary, act.term, term::PATROL));
    if task.equipment.is_empty() && (!has_other_object || is_patrol) {
        task.equipment = std::mem::take(&mut task.context);
    }
}

pub(super) fn is_secondary(vocabulary: &Vocabulary, word: &Word<'_>) -> bool {
    is_a(vocabulary, word.term, term::SECONDARY_EQUIPMENT)
}

/// The plant that a task or a remark names, whether worked on or not.
pub(super) struct Plant<'m, 'a> {
    vocabulary: &'a Vocabulary,
    marked: &'m Marked<'a>,
    words: Vec<Word<'a>>,
}

impl<'m, 'a> Plant<'m, 'a> {
    pub fn of(vocabulary: &'a Vocabulary, marked: &'m Marked<'a>, task: &Task<'a>) -> Self {
        // 立杆 is work on a pole.
        let implied = task.acts.iter().flat_map(|act| &act.term.implies).filter_map(|iri| vocabulary.get(iri));
        let implied =
            implied.filter(|term| term.kind == Kind::Equipment).map(|term| Word { span: Span::default(), term });
        Self { vocabulary, marked, words: task.context.iter().chain(&task.equipment).copied().chain(implied).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    fn is(&self, word: &Word<'_>, kinds: &[NamedNodeRef<'_>]) -> bool {
        kinds.iter().any(|&kind| is_a(self.vocabulary, word.term, kind))
    }

    fn has(&self, kinds: &[NamedNodeRef<'_>]) -> bool {
        self.words.iter().any(|word| self.is(word, kinds))
    }

    fn is_secondary(&self) -> bool {
        self.has(&[term::SECONDARY_EQUIPMENT])
    }

    /// The name of a line or a busbar, such as 岚松线, as against a term's spelling or a pole's number.
    fn name(&self, word: &Word<'_>) -> Option<&str> {
        let is_a_name = |(span, mark): &(Span, Mark<'_>)| *span == word.span && matches!(mark, Mark::Name(_));
        let at = self.marked.marks.partition_point(|(span, _)| span.end <= word.span.start);
        self.marked.marks.get(at).is_some_and(is_a_name).then(|| self.marked.text.slice(word.span))
    }

    pub fn names_a_line(&self) -> bool {
        self.words.iter().any(|word| self.is(word, &[term::LINE]) && self.name(word).is_some())
    }

    fn is_several(&self, word: &Word<'_>) -> bool {
        self.marked.cues.several_devices.is_match(self.marked.before(word.span, 4))
    }

    fn number(&self, word: &Word<'_>) -> Option<u32> {
        numeral(cues::subject(&self.marked.cues.device_number.captures(self.marked.before(word.span, 4))?).as_str())
    }

    /// Whether `word` is plant of this kind, or is named after it as 主变保护 is after 主变.
    fn is_named_after(&self, word: &Word<'_>, kind: &Term) -> bool {
        self.vocabulary.is_a(&word.term.iri, &kind.iri)
            || kind.spellings().any(|name| word.term.spellings().any(|own| own.starts_with(name)))
    }

    /// Whether it bears the name and the number of `other`, as 2号主变保护 does those of 2号主变.
    pub fn has_number_of(&self, other: &Self) -> bool {
        let is_its_own = |own: &Word<'_>, theirs: &Word<'_>| {
            self.is_named_after(own, theirs.term)
                && self.number(own).is_some()
                && self.number(own) == self.number(theirs)
        };
        self.words.iter().any(|own| other.words.iter().any(|theirs| is_its_own(own, theirs)))
    }

    /// Whether the two are told apart by name or number: 1号主变 and 2号主变保护.
    fn is_other_than(&self, other: &Self) -> bool {
        let differ = |own: &Word<'_>, theirs: &Word<'_>| {
            self.is_named_after(own, theirs.term)
                && (self.number(own).zip(self.number(theirs)).is_some_and(|(a, b)| a != b)
                    || self.number(theirs).is_some() && self.is_several(own) && !self.is_several(theirs)
                    || self.name(own).zip(self.name(theirs)).is_some_and(|(a, b)| a != b))
        };
        self.words.iter().any(|own| other.words.iter().any(|theirs| differ(own, theirs)))
    }

    /// Whether a voltage written for `other` can be this plant's at all.
    pub fn may_share_voltage(&self, other: &Self) -> bool {
        (!self.has(&STATION_WIDE) || other.has(&STATION_WIDE) || other.is_empty()) && !self.is_other_than(other)
    }

    /// Whether one voltage can head a list of the two: 110kV线路保护、母差保护, but not 10kV开关柜、母差保护.
    pub fn is_listed_with(&self, other: &Self) -> bool {
        let is_vague = self.words.iter().all(|word| word.term.general);
        (is_vague || self.is_secondary() == other.is_secondary())
            && (!self.has(&STATION_WIDE) || other.has(&STATION_WIDE))
    }

    /// Whether all of it belongs to `whole`. A line that is named, or that a remark speaks of, stands for its bay.
    pub fn is_part_of(&self, whole: &Self, is_remark: bool) -> bool {
        let vocabulary = self.vocabulary;
        let is_particular = |word: &Word<'_>| is_remark || self.name(word).is_some() || self.number(word).is_some();
        let belongs = |part: &Word<'_>, of: &Word<'_>| {
            let is_bay = self.is(of, &[term::BAY]) || self.is(of, &[term::LINE]) && is_particular(of);
            let is_on_its_line = self.is(of, &[term::LINE]) && self.is(part, &[term::OVERHEAD_LINE]);
            let is_same = part.term.iri == of.term.iri && self.name(part).is_none();
            let by_kind = vocabulary.is_part_of(&part.term.iri, &of.term.iri)
                || is_bay && vocabulary.is_part_of(&part.term.iri, term::BAY.as_str())
                || is_particular(of) && (is_same || part.term.general)
                || is_secondary(vocabulary, of) && vocabulary.stands_for_anything(part.term);
            // A device with a number of its own, such as 2213开关, could be anywhere.
            is_on_its_line || by_kind && (self.number(part).is_none() || self.is(part, &ON_A_LINE))
        };
        self.may_share_voltage(whole)
            && self.words.iter().all(|part| whole.words.iter().any(|of| belongs(part, of)))
            && (!self.is_empty() || whole.names_a_line())
    }

    /// Whether it is that plant or is named after it, as in 主变停电，主变保护定检.
    pub fn is_named_in(&self, remark: &Self) -> bool {
        let is_named = |plant: &Word<'_>| self.words.iter().any(|word| self.is_named_after(word, plant.term));
        remark.words.last().is_some_and(|plant| !plant.term.general && is_named(plant))
            && self.may_share_voltage(remark)
    }

    /// Whether this part of `whole` is dead with it. A bay's switchgear and protection need not be.
    pub fn is_dead_with(&self, whole: &Self) -> bool {
        let is_within = |part: &Word<'_>, of: &Word<'_>| {
            self.vocabulary.is_a(&part.term.iri, &of.term.iri)
                || self.is(of, &[term::LINE]) && self.is(part, &ON_A_LINE)
        };
        !self.is_empty() && self.words.iter().all(|part| whole.words.iter().any(|of| is_within(part, of)))
    }

    /// Whether a remark on the state of some plant is about this: 主变停电 is for 主变保护, but not for 母差保护.
    pub fn is_subject_of(&self, remark: &Self) -> bool {
        let is_it = |plant: &Word<'_>| {
            let is_on_the_line = || {
                self.is(plant, &[term::LINE])
                    && !self.is_secondary()
                    && (self.is_empty() || self.has(&ON_A_LINE) || self.is_part_of(remark, true))
            };
            plant.term.general
                || self.is(plant, &[term::BAY])
                || self.words.iter().any(|word| self.is_named_after(word, plant.term))
                || is_on_the_line()
                || !self.is(plant, &[term::LINE, term::BUSBAR]) && self.is_part_of(remark, true)
        };
        // In 岚松线线路保护 the line only says which protection.
        let mut named = remark.words.iter().filter(|word| remark.words.len() == 1 || self.name(word).is_none());
        named.all(is_it) && !self.is_other_than(remark)
    }

    /// Whether the work is on a main transformer, its parts or its protection, so that 10kV侧 is only one side of it.
    pub fn spans_voltages(&self) -> bool {
        let transformer = [term::MAIN_TRANSFORMER, term::MAIN_TRANSFORMER_PROTECTION];
        let is_of_it = |word: &Word<'_>| {
            self.is(word, &[term::MAIN_TRANSFORMER, term::PROTECTION])
                || self.vocabulary.is_part_of(&word.term.iri, term::MAIN_TRANSFORMER.as_str())
        };
        self.has(&transformer) && self.words.last().is_some_and(is_of_it)
    }
}
