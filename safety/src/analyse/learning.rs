//! Scoring how a workspace reads causes, and training its own classifier from people's decisions.

use std::sync::Arc;

use serde::Serialize;
use tailboard_inference::causes::{
    Classifier, Evidence, Example, LabelName, Marked, Material, Prediction, Scores, Settings,
};
use tailboard_inference::entities::Term;
use tailboard_inference::training::Preset;
use tailboard_ontology::{Ontology, starter_graph};
use tailboard_reader::personal::mask;
use tailboard_text::{Language, Progress, Span};

use super::models::{Classifiers, ENGLISH_THRESHOLD, codes, entity_terms, labels, starter_examples};
use super::outlines::{by_sentence, failings};
use super::review::named;
use super::{CausePath, causes_of};
use crate::extract::{CauseFinding, install};
use crate::records::{History, RecordKind, Review, Subject, digest};
use crate::{Error, Reading, Result, Role, depth_of};

/// With fewer labelled reports, none is held out.
const FEWEST_ROWS: usize = 10;

/// How well a workspace reads the causes of labelled reports.
#[derive(Clone, Debug, Serialize)]
pub struct CauseEvaluation {
    /// The models and the cues together, as in an import.
    pub model: Scores,
    /// The baseline.
    pub cues: Scores,
}

/// What to train a classifier on, beside the reviewed accidents, the taxonomy and the starter examples.
#[derive(Clone, Debug, Default)]
pub struct CauseRetraining {
    pub rows: Vec<Example>,
    /// The rows to compare the models on; by default about a fifth of the user's.
    pub dev: Option<Vec<Example>>,
    pub preset: Preset,
    /// The encoder's layers, in place of the preset's.
    pub depth: Option<usize>,
    /// Replace the current model whatever the scores.
    pub force: bool,
}

/// How a new classifier compares with the current one, on the same rows.
#[derive(Clone, Debug, Serialize)]
pub struct CausesRetrained {
    pub version: String,
    /// The user's rows that it learnt from.
    pub rows: usize,
    pub dev: Option<Scores>,
    pub current: Option<Scores>,
    pub installed: bool,
}

/// Scores the workspace's way of reading causes. A label's last name may be a code or a name.
pub fn evaluate(reading: &Reading, rows: &[Example], progress: &dyn Progress) -> Result<CauseEvaluation> {
    let rows = in_codes(reading, rows.to_vec(), "the")?;
    let models = Classifiers::of(reading, language_of(&rows), progress)?;
    Ok(CauseEvaluation {
        model: score(reading, Some(&models), &rows, progress)?,
        cues: score(reading, None, &rows, progress)?,
    })
}

/// Trains the workspace's own classifier, which replaces the current one only if it scores at least as well.
/// `adjust` may change the preset's settings.
pub fn retrain(
    reading: &Reading,
    request: CauseRetraining,
    adjust: impl FnOnce(Settings) -> Result<Settings>,
    progress: &dyn Progress,
) -> Result<CausesRetrained> {
    reading.actor.require(Role::Editor)?;
    let CauseRetraining { rows, dev, preset, depth, force } = request;
    let mut rows = [in_codes(reading, rows, "training")?, training_rows(reading)?].concat();
    if rows.is_empty() {
        return Err(Error::Invalid(
            "there is nothing new to learn: give labelled reports, or review some causes".into(),
        ));
    }
    let language = language_of(&rows);
    rows.retain(|row| Language::of([row.text.as_str()]) == language);
    let (mut rows, dev) = match dev {
        Some(dev) => (rows, in_codes(reading, dev, "dev")?),
        None => hold_out(rows),
    };
    if dev.is_empty() && !force {
        return Err(Error::Invalid(
            "there are too few reports to compare two models on; give --dev FILE, or --force".into(),
        ));
    }
    rows.retain(|row| dev.iter().all(|held| held.text != row.text));
    let on_dev =
        |models: &Classifiers| (!dev.is_empty()).then(|| score(reading, Some(models), &dev, progress)).transpose();
    // A forced model must be able to replace one that no longer loads.
    let current = match Classifiers::of(reading, language, progress) {
        Err(_) if force => None,
        current => on_dev(&*current?)?,
    };

    let (workspace, own_rows) = (&reading.workspace, rows.len());
    rows.extend(starter_examples(reading, language)?);
    let entities = crate::extract::starter_examples(workspace, RecordKind::Accident, language)?.into_iter();
    rows.extend(entities.map(|row| Example {
        text: row.text,
        entities: Some(row.annotation.entities),
        ..Example::default()
    }));
    let encoder = workspace.encoder(language, progress)?.with_depth(depth.unwrap_or(depth_of(preset)));
    let outline = by_sentence(Arc::clone(&reading.reader));
    let usual_threshold =
        if language == Language::English { Some(ENGLISH_THRESHOLD) } else { Settings::cold_start(&encoder).threshold };
    let settings = adjust(Settings {
        // The starter sentences have one cause each, and a report's often have several.
        exclusive: false,
        screen: true,
        // The next model is compared with this one on the same dev rows.
        refit: false,
        threshold: usual_threshold.filter(|_| dev.is_empty()),
        ..Settings::new(preset, &rows, &encoder, &outline)?
    })?;
    let (labels, terms) = (labels(&reading.ontology.taxonomy, language), entity_terms(&reading.ontology));
    let material = Material { rows: &rows, dev: &dev, labels: &labels, terms: &terms };
    let folder = workspace.classifier_folder(language);
    let candidate = folder.with_extension("candidate");
    let model = Classifier::train(material, &encoder, &outline, &settings, &candidate, progress)?;

    let version = model.version().to_owned();
    let dev = on_dev(&model.into())?;
    let installed = force || dev.as_ref().map(Scores::overall) >= current.as_ref().map(Scores::overall);
    if installed {
        install(&candidate, &folder)?;
    }
    Ok(CausesRetrained { version, rows: own_rows, dev, current, installed })
}

/// The shipped vocabulary as a lexicon of entities, for training outside a workspace.
pub fn starter_terms() -> Result<Vec<Term>> {
    Ok(entity_terms(&Ontology::from_graph(&starter_graph())?))
}

/// Parts rows into training rows and about a fifth for dev rows. A text always falls on the same side, so a later
/// model can be compared with an earlier one.
pub fn hold_out(rows: Vec<Example>) -> (Vec<Example>, Vec<Example>) {
    let enough = rows.len() >= FEWEST_ROWS;
    rows.into_iter().partition(|row| !(enough && digest(&row.text).as_str() < "3"))
}

/// The leaves that the model knows only from their names, definitions and cues.
pub fn leaves_without_examples(
    reading: &Reading,
    language: Language,
    progress: &dyn Progress,
) -> Result<Vec<CausePath>> {
    let (models, taxonomy) = (Classifiers::of(reading, language, progress)?, &reading.ontology.taxonomy);
    let leaves = taxonomy.leaves().filter(|leaf| models.examples(&codes(taxonomy, &leaf.iri)) == 0);
    Ok(leaves.filter_map(|leaf| CausePath::of(reading, &leaf.iri)).collect())
}

/// A training row for each accident in which a person decided on a cause.
///
/// While any of its causes is unreviewed, only the sentences that decisions settle are kept; the rest is blanked.
pub fn training_rows(reading: &Reading) -> Result<Vec<Example>> {
    let mut rows = Vec::new();
    for record in reading.records(RecordKind::Accident) {
        let history = History::load(reading, reading.text(record))?;
        let Some(text) = history.row().map(|row| &row.text) else { continue };
        let decisions = history.decisions.iter().filter(|made| made.text == digest(text));
        let decided: Vec<&Vec<Span>> = decisions
            .filter_map(|made| if let Subject::Cause { evidence, .. } = &made.subject { Some(evidence) } else { None })
            .collect();
        if decided.is_empty() {
            continue;
        }
        let (mut accepted, open): (Vec<_>, Vec<_>) =
            history.reviewed().causes.into_iter().partition(|found| found.review == Review::Accepted);
        let mut chars: Vec<char> = text.chars().collect();
        if !open.is_empty() {
            let is_open =
                |span: Span| open.iter().flat_map(|found| &found.evidence).any(|found| found.span.overlaps(span));
            let is_settled =
                |span: Span| decided.iter().copied().flatten().any(|mark| mark.overlaps(span)) && !is_open(span);
            let unsettled: Vec<Span> = reading
                .reader
                .outline(text)
                .iter()
                .map(|sentence| sentence.span)
                .filter(|&span| !is_settled(span))
                .collect();
            unsettled.iter().for_each(|span| chars[span.start..span.end].fill('\n'));
            for found in &mut accepted {
                found.evidence.retain(|found| !unsettled.iter().any(|span| span.overlaps(found.span)));
            }
            accepted.retain(|found| !found.evidence.is_empty());
        }
        let Prediction { labels, evidence, .. } = prediction(reading, &accepted);
        let evidence =
            evidence.into_iter().map(|found| Marked { label: LabelName::Path(found.label), span: found.span });
        rows.push(Example { evidence: evidence.collect(), ..Example::new(String::from_iter(chars), labels) });
    }
    rows.retain(|row| !reading.reader.outline(&row.text).is_empty());
    rows.sort_by(|a, b| a.text.cmp(&b.text));
    Ok(rows)
}

fn score(reading: &Reading, models: Option<&Classifiers>, rows: &[Example], progress: &dyn Progress) -> Result<Scores> {
    let (failings, texts) = (failings(reading)?, rows.iter().map(|row| row.text.as_str()).collect::<Vec<_>>());
    let modelled = models.map(|models| models.causes(&reading.ontology.taxonomy, &texts, progress)).transpose()?;
    let mut modelled = modelled.into_iter().flatten();
    let predict = |text: &&str| {
        let (reader, modelled) = (&reading.reader, modelled.next().unwrap_or_default());
        prediction(reading, &causes_of(reader, &failings, text, &reader.outline(text), modelled))
    };
    let predictions: Vec<_> = texts.iter().map(predict).collect();
    Ok(Scores::new(rows, &predictions, |label| models.map_or(0, |models| models.examples(label))))
}

fn prediction(reading: &Reading, causes: &[CauseFinding]) -> Prediction {
    let mut prediction = Prediction::default();
    for found in causes {
        let label = codes(&reading.ontology.taxonomy, &found.cause);
        if !label.is_empty() {
            let evidence = found.evidence.iter().map(|found| Evidence {
                label: label.clone(),
                span: found.span,
                relevance: found.relevance,
            });
            prediction.evidence.extend(evidence);
            prediction.scores.push(found.score);
            prediction.labels.push(label);
        }
    }
    prediction
}

/// A user's rows, masked and labelled with the taxonomy's codes.
fn in_codes(reading: &Reading, mut rows: Vec<Example>, what: &str) -> Result<Vec<Example>> {
    Example::check_all(&rows, what)?;
    let resolve = |name: Option<&String>| {
        Ok::<_, Error>(codes(&reading.ontology.taxonomy, &named(reading, name.map_or("", String::as_str))?.iri))
    };
    for row in &mut rows {
        row.text = mask(&row.text).into_owned();
        for label in row.labels.iter_mut().flatten() {
            *label = resolve(label.last())?;
        }
        for Marked { label, .. } in &mut row.evidence {
            *label = LabelName::Path(resolve(match &*label {
                LabelName::Path(path) => path.last(),
                LabelName::Last(name) => Some(name),
            })?);
        }
    }
    Ok(rows)
}

fn language_of(rows: &[Example]) -> Language {
    Language::of(rows.iter().map(|row| row.text.as_str()))
}
