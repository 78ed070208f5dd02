//! The names of stations, lines and places, which say where the work is and never what it is.
//!
//! A name is found from its ending (变电站, 线, 村) backwards, as far as the last word that cannot be part of it.

use tailboard_ontology::ns::term;
use tailboard_ontology::{Kind, Term};
use tailboard_text::{Span, VoltageMention, is_han};

use super::cues;
use super::marks::{Mark, Marked, is_a, is_work};

/// The most characters ahead of a name's ending.
const LONGEST: usize = 4;

/// A named station.
#[derive(Clone, Copy, Debug)]
pub(super) struct Station<'a> {
    /// Its name without the ending: the 松风 of 220kV松风变.
    pub name: Span,
    /// Words such as 新建 ahead of the ending.
    pub sort: Span,
    pub voltage: Option<VoltageMention>,
    pub kind: &'a Term,
}

/// What a name may lie across, and what it may begin after.
pub(super) struct Landmarks<'t, 'a> {
    pub terms: &'t [(Span, &'a Term)],
    pub voltages: &'t [VoltageMention],
}

impl<'a> Landmarks<'_, 'a> {
    fn voltage_ending_at(&self, end: usize) -> Option<VoltageMention> {
        self.voltages.binary_search_by_key(&end, |voltage| voltage.span.end).ok().map(|at| self.voltages[at])
    }

    fn overlapping(&self, span: Span) -> impl Iterator<Item = (Span, &'a Term)> {
        let after = self.terms.partition_point(|(at, _)| at.end <= span.start);
        self.terms[after..].iter().copied().take_while(move |(at, _)| at.start < span.end)
    }
}

impl<'a> Marked<'a> {
    /// The end of the last character before `at`, blanks aside.
    fn end_before(&self, at: usize) -> usize {
        let before = self.text.slice(Span::new(0, at));
        before
            .trim_end_matches(' ')
            .char_indices()
            .next_back()
            .map_or(0, |(last, c)| self.text.span(last..last + c.len_utf8()).end)
    }

    /// The Chinese characters just before `end`, and whether a name could plainly begin where they do.
    ///
    /// They stop at a voltage, another name or a lead-in such as 对. Straight after a voltage they may hold a term by
    /// chance, as 10kV萤火线 holds 火线; elsewhere they stop at work too.
    fn stem(&self, end: usize, landmarks: &Landmarks<'_, 'a>) -> (Span, bool) {
        let mut stem = Span::new(end, end);
        let mut after_work = None;
        for length in 0..=LONGEST {
            let before = self.text.slice(Span::new(0, stem.start));
            let last = before.char_indices().next_back().filter(|&(_, c)| is_han(c));
            let end_before = self.end_before(stem.start);
            let follows_voltage = landmarks.voltage_ending_at(end_before).is_some();
            let follows_lead_in = length >= 2 && self.cues.name_lead_in.is_match(self.before(stem, 3));
            let follows_name = self.has_mark_ending_at(end_before);
            let Some((at, c)) = last.filter(|_| !(follows_voltage || follows_lead_in || follows_name)) else {
                return (after_work.filter(|_| !follows_voltage || length > 3).unwrap_or(stem), true);
            };
            let next = self.text.span(at..at + c.len_utf8());
            if landmarks.overlapping(next).any(|(_, term)| is_work(term)) {
                after_work.get_or_insert(stem);
            }
            if length < LONGEST {
                stem.start = next.start;
            }
        }
        after_work.map_or((stem, false), |stem| (stem, true))
    }

    fn has_mark_ending_at(&self, end: usize) -> bool {
        self.marks.binary_search_by_key(&end, |(span, _)| span.end).is_ok()
    }

    fn length_of(&self, span: Span) -> usize {
        self.text.slice(span).chars().count()
    }

    /// Whether two characters and `ending` stand between a voltage and more plant, as a station's name does. Then the
    /// 台变 of 110kV东台变113开关 is chance.
    fn is_name_by_its_place(&self, ending: Span, landmarks: &Landmarks<'_, 'a>) -> bool {
        let Some(start) = ending.start.checked_sub(2) else { return false };
        let first = Span::new(start, start + 1);
        let mut later = landmarks.overlapping(Span::new(ending.end, ending.end + 12));
        landmarks.voltage_ending_at(self.end_before(start)).is_some()
            && landmarks.overlapping(first).next().is_none()
            && !self.cues.filler.is_match(self.text.slice(first))
            && later.any(|(at, term)| at.start >= ending.end && term.kind == Kind::Equipment)
    }

    /// Marks 220kV松风变, 松风220kV变电站 and 松风站, each with its voltage.
    pub(super) fn mark_stations(&mut self, landmarks: &Landmarks<'_, 'a>) {
        let Some(substation) = self.vocabulary.get(term::SUBSTATION.as_str()) else { return };
        let no_stations = cues::find(&self.cues.no_station, &self.text);
        let endings = self.cues.station_ending.captures_iter(self.text.as_str()).filter_map(|parts| {
            let span = |found: regex::Match<'_>| self.text.span(found.range());
            Some((span(parts.get_match()), span(parts.name("ending")?), parts.name("full").is_some()))
        });
        for (whole_ending, ending, is_full) in endings.collect::<Vec<_>>() {
            // 主变 and 站用电 are plant. The 变更 of 松风变更换 is chance.
            let is_in_a_term = |(at, term): (Span, &Term)| {
                term.kind == Kind::Equipment || term.kind != Kind::Place && at.start < whole_ending.start
            };
            let is_in_a_term =
                landmarks.overlapping(ending).any(is_in_a_term) && !self.is_name_by_its_place(ending, landmarks);
            if is_in_a_term || !is_full && no_stations.iter().any(|at| at.overlaps(ending)) {
                continue;
            }
            let inner = landmarks.voltage_ending_at(self.end_before(whole_ending.start));
            let name_end = inner.map_or(whole_ending.start, |voltage| voltage.span.start);
            let name_end = name_end - usize::from(self.text.slice(Span::new(0, name_end)).ends_with('±'));
            let (name, begins_plainly) = self.stem(name_end, landmarks);
            let voltage = inner.or_else(|| landmarks.voltage_ending_at(self.end_before(name.start)));
            if voltage.is_some() || whole_ending != ending || self.length_of(name) >= 2 && (is_full || begins_plainly) {
                let named =
                    [whole_ending, ending].into_iter().find_map(|words| self.vocabulary.named(self.text.slice(words)));
                let kind = named.filter(|term| term.kind == Kind::Place).unwrap_or(substation);
                let start = voltage.map_or(name.start, |voltage| voltage.span.start.min(name.start));
                let sort = Span::new(whole_ending.start, ending.start);
                self.claim(Span::new(start, ending.end), Mark::Station(Station { name, sort, voltage, kind }));
            }
        }
    }

    /// Marks 10kV芦花线, 雁岭Ⅰ路 and 芦花线41号杆. Without a voltage, a station or a number beside it, …线 is any wire.
    pub(super) fn mark_lines(&mut self, landmarks: &Landmarks<'_, 'a>) {
        let Some(line) = self.vocabulary.get(term::LINE.as_str()) else { return };
        for ending in cues::find(&self.cues.line_ending, &self.text) {
            let (stem, begins_plainly) = self.stem(ending.start, landmarks);
            let name = Span::new(stem.start, ending.end);
            let follows_mark = self.has_mark_ending_at(self.end_before(name.start));
            let has_number =
                self.length_of(ending) > 1 || self.after(name).starts_with(|c: char| c.is_ascii_digit() || c == '#');
            let by_chance = |(at, term): (Span, &Term)| {
                let is_minor = !is_work(term) || is_a(self.vocabulary, term, term::LOW_VOLTAGE_EQUIPMENT);
                !at.overlaps(ending)
                    || at.start >= ending.start && at.end == ending.end
                    || is_minor && name.start < at.start && at.end <= name.end
            };
            if self.length_of(stem) >= 2
                && begins_plainly
                && (follows_mark || has_number)
                && landmarks.overlapping(name).all(by_chance)
            {
                self.claim(name, Mark::Name(line));
            }
        }
    }

    /// Marks the 杨梅 of 杨梅村, and makers' models. The ending stays, as it may be a term.
    pub(super) fn mark_other_names(&mut self, landmarks: &Landmarks<'_, 'a>) {
        for ending in cues::find(&self.cues.place_ending, &self.text) {
            let (stem, begins_plainly) = self.stem(ending.start, landmarks);
            let is_term = landmarks.overlapping(ending).next().is_some();
            if begins_plainly && self.length_of(stem) >= 2 && landmarks.overlapping(stem).next().is_none() {
                self.claim(Span::new(stem.start, if is_term { stem.end } else { ending.end }), Mark::Label);
            }
        }
        for model in cues::find(&self.cues.model, &self.text) {
            // The PCS of PCS-978 is no inverter, but CT1 and SF6 are what they seem.
            if self.length_of(model) >= 6 && self.text.slice(model).contains('-')
                || landmarks.overlapping(model).next().is_none()
            {
                self.claim(model, Mark::Label);
            }
        }
    }
}
