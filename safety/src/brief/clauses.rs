//! The clauses of the imported regulations that lie behind a job's controls.

use itertools::Itertools;
use tailboard_ontology::{Hazard, HazardControl, Kind, Term, Vocabulary};
use tailboard_text::{Folded, fold};

use super::hazards::{JobHazard, control_wording};
use crate::matcher::Phrase;
use crate::regulations::{self, CitedClause};
use crate::{Reading, Result};

/// The most clauses that a briefing cites.
const CITED: usize = 3;
/// The weight of the hazard's and the job's words beside a control's.
const CONTEXT: f32 = 0.5;
/// How much of a job's text helps to choose among clauses.
const JOB_CHARS: usize = 60;
/// A clause is cited only if it agrees with the control at least this well.
const LEAST_TO_CITE: f32 = 0.2;

/// For each of a job's first hazards, the clause behind the thing to do about it.
pub(super) fn bearing_on(reading: &Reading, job: &str, hazards: &[JobHazard<'_>]) -> Result<Vec<CitedClause>> {
    let mut cited: Vec<CitedClause> = Vec::new();
    for found in hazards {
        let Some(control) = found.controls.first().filter(|_| cited.len() < CITED) else { continue };
        let clause = clause_behind(reading, found.hazard, control, job)?;
        cited.extend(clause.filter(|clause| !cited.iter().any(|earlier| earlier.id == clause.id)));
    }
    Ok(cited)
}

/// The clause that speaks of the hazard and asks most nearly for this control, if any asks nearly enough.
///
/// A clause under a heading for other plant, or one for designers, is not for this crew.
pub(crate) fn clause_behind(
    reading: &Reading,
    hazard: &Hazard,
    control: &HazardControl,
    job: &str,
) -> Result<Option<CitedClause>> {
    let (vocabulary, phrasebook) = (&reading.ontology.vocabulary, &reading.ontology.phrasebook);
    let mut wanted = Phrase::of(vocabulary, &control.label.zh);
    wanted.add_text(vocabulary, &hazard.label.zh, CONTEXT);
    wanted.add_text(vocabulary, &String::from_iter(job.chars().take(JOB_CHARS)), CONTEXT);
    let close = regulations::close_to(reading, &wanted, LEAST_TO_CITE)?;
    if close.is_empty() {
        return Ok(None);
    }
    let design = reading.cached_for_ontology("design", || Ok(phrasebook.regex("<<regulation-design>>")?))?;
    let practice = reading.cached_for_ontology("practice", || Ok(phrasebook.regex("<<regulation-practice>>")?))?;
    let (wording, own_plant) = (control_wording(reading, control)?, plant_in(vocabulary, job));
    let bears_on_job = |clause: &CitedClause| {
        let plant = plant_in(vocabulary, clause.nearest_heading());
        let is_about_own = |theirs: &&Term| own_plant.iter().any(|own| is_kin(vocabulary, own, theirs));
        hazard.is_named_in(&fold(&clause.text))
            && (control.wording.is_empty() || wording.is_match(&fold(&clause.quote)))
            && (plant.is_empty() || plant.iter().any(is_about_own))
            && practice.is_match(&fold(&clause.quote))
            && !design.is_match(&fold(&clause.headings))
    };
    Ok(close.into_iter().find(bears_on_job))
}

/// The equipment that a heading or a job names.
fn plant_in<'a>(vocabulary: &'a Vocabulary, text: &str) -> Vec<&'a Term> {
    let terms = vocabulary.find(&Folded::new(text)).into_iter().map(|(_, term)| term);
    terms.filter(|term| term.kind == Kind::Equipment && !vocabulary.stands_for_anything(term)).collect_vec()
}

/// Whether two kinds of plant are of one field, as a relay and a trip circuit are and a cable and a motor are not.
fn is_kin(vocabulary: &Vocabulary, one: &Term, other: &Term) -> bool {
    vocabulary.ancestors(&one.iri).any(|field| vocabulary.is_a(&other.iri, &field.iri))
}
