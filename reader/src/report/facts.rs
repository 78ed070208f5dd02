//! An accident's day, type and unit.

use std::cmp::Reverse;

use itertools::Itertools;
use jiff::civil::Date;
use regex::Regex;
use tailboard_ontology::{Cue, Error, Kind, Ontology, Term};
use tailboard_text::date::first_date;
use tailboard_text::{Folded, Span, fold};

use super::{Section, Sentence};
use crate::Reader;

/// A date that may leave its year, or its year and month, to the one before; or else the day after that one.
const DAY: &str = r"(?:(?:((?:19|20)[0-9]{2})年)?([0-9]{1,2})月([0-9]{1,2})[日号]|((?:19|20)[0-9]{2})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})|([0-9]{1,2})日[^内后前]|<<report-next-day>>)";
/// The month and day by which a title calls an accident, in quotes or with a raised dot: “5.7”, 5·7.
const NICKNAME: &str =
    r#"["']([0-9]{1,2})[^0-9"']([0-9]{1,2})["']|(?:^|[^0-9])([0-9]{1,2})[·•・‧∙]([0-9]{1,2})(?:[^0-9]|$)"#;
/// How far into a report its nickname is looked for.
const OPENING_CHARS: usize = 200;

/// An ontology's words for an accident's facts, compiled.
pub struct FactFinder {
    day: Regex,
    nickname: Regex,
    occurrence: Regex,
    organisation: Regex,
    nameless: Regex,
    /// The IRI of each class of accident, with the wordings that it has beside its term's.
    classes: Vec<(String, Regex)>,
}

/// The days that a report names.
#[derive(Default)]
struct Story {
    named: Vec<Date>,
    /// The day that the telling has reached, and the latest that it has been at.
    today: Option<Date>,
    latest: Option<Date>,
    course_opens: Option<Date>,
    /// The day on which the accident is first told. It is itself none if the report gives no year.
    occurred: Option<Option<Date>>,
}

impl Story {
    fn reach(&mut self, day: Option<Date>) {
        self.named.extend(day);
        (self.today, self.latest) = (day.or(self.today), day.max(self.latest));
    }
}

impl FactFinder {
    pub fn new(ontology: &Ontology) -> Result<Self, Error> {
        let phrasebook = &ontology.phrasebook;
        let class = |cue: &Cue| Ok((cue.means.clone().unwrap_or_default(), phrasebook.regex(&cue.alternatives())?));
        Ok(Self {
            day: phrasebook.regex(DAY)?,
            nickname: phrasebook.regex(NICKNAME)?,
            occurrence: phrasebook.regex("<<report-occurrence>>")?,
            organisation: phrasebook.regex("<<report-organisation>>")?,
            nameless: phrasebook.regex("^<<report-nameless>>")?,
            classes: phrasebook.cues("report-accident-class").map(class).collect::<Result<_, Error>>()?,
        })
    }

    /// The day of the accident, which is often not the first that its report names.
    pub fn day(&self, title: &str, text: &str, outline: &[Sentence]) -> Option<Date> {
        let Story { named, occurred, course_opens, .. } = self.story(text, outline);
        let told = occurred.unwrap_or(course_opens.or(named.first().copied()));
        let nicknamed = self.nickname(title, text).and_then(|(month, day)| {
            let same = told.iter().chain(&named).find(|date| (date.month(), date.day()) == (month, day));
            same.copied().or_else(|| Date::new(told?.year(), month, day).ok())
        });
        nicknamed.or_else(|| first_date(title)).or(told)
    }

    fn story(&self, text: &str, outline: &[Sentence]) -> Story {
        let chars: Vec<char> = text.chars().collect();
        let mut story = Story::default();
        for sentence in outline.iter().filter(|sentence| sentence.section != Section::Title) {
            let words = fold(&String::from_iter(&chars[sentence.span.start..sentence.span.end]));
            let occurrence = self.occurrence.find(&words);
            let opens_course = sentence.section == Section::Course && story.course_opens.is_none();
            if opens_course {
                // The profiles before it may have gone back to the year in which a firm was founded.
                story.today = story.latest;
            }
            let mut is_dated = false;
            for found in self.day.captures_iter(&words) {
                if !is_dated || occurrence.is_none_or(|occurrence| found.get_match().start() < occurrence.end()) {
                    story.reach(next_day(&found, story.today));
                    is_dated = true;
                }
            }
            if opens_course && is_dated {
                story.course_opens = story.today;
            }
            let is_of_today = match sentence.section {
                Section::Course => is_dated || story.course_opens.is_some(),
                Section::Other => is_dated || story.today.is_some(),
                section => is_dated && section == Section::Overview,
            };
            if occurrence.is_some() && is_of_today {
                story.occurred.get_or_insert(story.today);
            }
        }
        story
    }

    fn nickname(&self, title: &str, text: &str) -> Option<(i8, i8)> {
        let opening = fold(&format!("{title}\n{}", Span::new(0, OPENING_CHARS).slice(text)));
        let found = self.nickname.captures(&opening)?;
        found.iter().skip(1).flatten().filter_map(|number| number.as_str().parse().ok()).collect_tuple()
    }

    /// The type that the title gives, or else the finding on the accident's nature, or else the report as a whole.
    pub fn accident_type<'a>(
        &self,
        reader: &'a Reader,
        title: &str,
        text: &str,
        outline: &[Sentence],
    ) -> Option<&'a Term> {
        let chars: Vec<char> = text.chars().collect();
        let joined =
            |spans: Vec<Span>| spans.iter().map(|span| String::from_iter(&chars[span.start..span.end])).join("\n");
        let under =
            |section: Section| joined(outline.iter().filter(|s| s.section == section).map(|s| s.span).collect());
        let stated = joined(outline.iter().flat_map(|sentence| &sentence.statements).copied().collect());
        let parts = [title.to_owned(), under(Section::Title), under(Section::Nature), stated];
        parts.iter().find_map(|part| self.commonest_type(reader, part))
    }

    /// The class that a text names most often, or the commonest other type if it names none. Of equals, the first.
    fn commonest_type<'a>(&self, reader: &'a Reader, text: &str) -> Option<&'a Term> {
        let (folded, vocabulary) = (Folded::new(text), &reader.ontology().vocabulary);
        let mut classes: Vec<(Span, &Term)> = Vec::new();
        for (class, wording) in &self.classes {
            let spans = wording.find_iter(folded.as_str()).map(|found| folded.span(found.range()));
            classes.extend(spans.filter_map(|span| Some((span, vocabulary.get(class)?))));
        }
        let mut is_worded = vec![false; text.chars().count()];
        classes.iter().for_each(|(span, _)| is_worded[span.start..span.end].fill(true));
        let mut others = Vec::new();
        for found in reader.terms(&folded) {
            let is_type = found.term.kind == Kind::AccidentType && !found.term.general && found.negation.is_none();
            if is_type && !is_worded[found.span.start] {
                let class = self.classes.iter().find(|(class, _)| vocabulary.is_a(&found.term.iri, class));
                match class.and_then(|(class, _)| vocabulary.get(class)) {
                    Some(class) => classes.push((found.span, class)),
                    None => others.push((found.span, found.term)),
                }
            }
        }
        let types = if classes.is_empty() { others } else { classes };
        let counts = types.iter().counts_by(|(_, term)| &term.iri);
        types.iter().min_by_key(|(span, term)| (Reverse(counts[&term.iri]), *span)).map(|&(_, term)| term)
    }

    /// The first organisation that a text names.
    pub fn unit<'a>(&self, text: &'a str) -> Option<&'a str> {
        let mut names = self.organisation.find_iter(text).map(|found| found.as_str());
        names.find(|name| !self.nameless.is_match(name))
    }
}

/// The day that a match of [`DAY`] names, given the day that the story has reached.
fn next_day(found: &regex::Captures<'_>, current: Option<Date>) -> Option<Date> {
    let numbers: Vec<i16> = found.iter().skip(1).flatten().filter_map(|number| number.as_str().parse().ok()).collect();
    let (year, month, day) = match numbers[..] {
        [year, month, day] => (year, month, day),
        // A story that goes from December to January has entered the next year.
        [month, day] => (current?.year() + i16::from(i16::from(current?.month()) - month > 9), month, day),
        [day] => (current?.year(), current?.month().into(), day),
        _ => return current?.tomorrow().ok(),
    };
    Date::new(year, month as i8, day as i8).ok()
}
