//! The phrasebook's cues for tickets, compiled. Each role is explained in `language.ttl`.

use regex::{Captures, Match, Regex};
use tailboard_ontology::{Error, Phrasebook};
use tailboard_text::{Folded, Span};

/// A cue's pattern, with what its words stand for.
pub(crate) struct Meaning {
    pub pattern: Regex,
    pub means: Option<String>,
}

macro_rules! ticket_cues {
    (patterns { $($name:ident = $template:literal,)* } meanings { $($list:ident = $role:literal in $frame:literal,)* }) => {
        pub(crate) struct TicketCues {
            $(pub $name: Regex,)*
            $(pub $list: Vec<Meaning>,)*
        }

        impl TicketCues {
            pub fn new(phrasebook: &Phrasebook) -> Result<Self, Error> {
                Ok(Self { $($name: phrasebook.regex($template)?,)* $($list: meanings(phrasebook, $role, $frame)?,)* })
            }
        }
    };
}

ticket_cues! {
    patterns {
        form_title = "^<<form-title>>$",
        station_ending = "(?<sort><<name-station-sort>>)?(?<ending>(?<full><<name-station>>)|<<name-station-short>>)",
        no_station = "<<name-no-station>>",
        line_ending = "<<name-line>>",
        busbar_name = "<<name-busbar>>",
        place_ending = "<<name-place>>",
        name_lead_in = "<<name-lead-in>>$",
        device_number = "<<name-number>>$",
        several_devices = "<<name-several>>$",
        model = "<<name-model>>",
        instruction = "<<ticket-instruction>>",
        noun_ending = "^<<ticket-noun-ending>>",
        whole_station = "<<ticket-whole-station>>",
        low_voltage = "<<ticket-low-voltage>>",
        side = "^<<ticket-side>>",
        trips = "<<ticket-trips>>",
        list_number = "<<ticket-list-number>>",
        joint = "<<ticket-joint>>",
        no_joint = "<<ticket-no-joint>>",
        list_joint = "<<ticket-list-joint>>",
        exclusion = "<<ticket-exclusion>>",
        besides = "^[,)]?<<ticket-besides>>",
        other_plant = "<<ticket-other-plant>>",
        unsure_outage = "<<ticket-unsure-outage>>",
        mode_as_noun = "^<<ticket-mode-as-noun>>",
        nearby = "<<ticket-nearby>>",
        plant_state = "<<ticket-plant-state>>$",
        comment = "<<ticket-comment>>",
        circumstance = "<<ticket-circumstance>>",
        every_task = "<<ticket-every-task>>",
        grammar = "<<ticket-grammar>>",
        filler = "<<ticket-filler>>|<<ticket-grammar>>|<<ticket-particle>>",
        symptom = "<<ticket-symptom>>",
        no_fault_before = "<<ticket-no-fault-before>>$",
        no_fault_after = "^<<ticket-no-fault-after>>",
        planned = "<<ticket-planned>>$",
        link_verb = "<<link-verb>>",
        link_undone = "<<link-undone>>",
        link_operates = "<<link-operates>>$",
        link_lead_in = "^<<link-lead-in>>",
        link_trips = "<<link-trips>>",
        link_clause_end = "[,:()]",
        link_list_end = "<<link-list-end>>",
        row_exception = "<<row-exception>>",
        row_aside = "<<row-aside>>",
        row_alternative = "<<row-alternative>>",
    }
    meanings {
        // With its number, and what it adds in brackets: 1.工作负责人(监护人).
        form_headings = "form-heading" in r"(?:[0-9一二三四五六七八九十.、()]+)?{}(?:\([^()]*\))?$",
        shorthand = "ticket-shorthand" in "{}",
        verbs = "ticket-verb" in "{}",
        dimensions = "ticket-dimension" in "{}",
        link_relations = "link-verb" in "^{}$",
    }
}

/// Each cue of a role, put in the place of `frame`'s `{}`.
fn meanings(phrasebook: &Phrasebook, role: &str, frame: &str) -> Result<Vec<Meaning>, Error> {
    let compile = |cue: &tailboard_ontology::Cue| {
        Ok(Meaning { pattern: phrasebook.regex(&frame.replace("{}", &cue.alternatives()))?, means: cue.means.clone() })
    };
    phrasebook.cues(role).map(compile).collect()
}

/// The first group that took part in a match, or else the whole match.
pub(crate) fn subject<'t>(parts: &Captures<'t>) -> Match<'t> {
    parts.iter().skip(1).flatten().next().unwrap_or(parts.get_match())
}

/// The [`subject`] of each match of a pattern.
pub(crate) fn find(pattern: &Regex, text: &Folded) -> Vec<Span> {
    pattern.captures_iter(text.as_str()).map(|parts| text.span(subject(&parts).range())).collect()
}
