//! The classifiers of a workspace: its own where it has trained one, and otherwise the cold-start model.

use std::path::Path;
use std::sync::Arc;

use tailboard_inference::causes::{Classifier, Example, Label, LabelPath, Material, Prediction, REVISION, Settings};
use tailboard_inference::entities::Term;
use tailboard_inference::{Encoder, ModelFolder};
use tailboard_ingest::Source;
use tailboard_ingest::annotations::read_json_rows;
use tailboard_ontology::{Cause, Ontology, Taxonomy, starter_graph};
use tailboard_text::{Language, Progress};

use super::outlines::{by_passage, by_sentence};
use crate::extract::{CauseFinding, EvidenceFinding};
use crate::records::{RecordKind, Review};
use crate::{Error, Reading, Result, Workspace};

/// The least score of the cold-start model that is weighed.
const FAINTEST: f32 = 0.1;
/// There are fewer English examples, and English scores below this are mostly wrong.
pub(super) const ENGLISH_THRESHOLD: f32 = 0.3;

/// The models that read reports in one language.
pub(super) struct Classifiers {
    own: Option<Classifier>,
    /// For whatever leaves the workspace's own model does not know, which without one is all of them.
    cold_start: Option<Classifier>,
}

/// What each model makes of one report, if it has read it.
#[derive(Clone, Default)]
pub(super) struct Modelled {
    pub own: Option<Vec<CauseFinding>>,
    /// Down to faint scores, since they are yet to be weighed.
    pub cold_start: Option<Vec<CauseFinding>>,
}

impl Classifiers {
    pub fn of(reading: &Reading, language: Language, progress: &dyn Progress) -> Result<Arc<Self>> {
        let (workspace, taxonomy) = (&reading.workspace, &reading.ontology.taxonomy);
        let folder = workspace.classifier_folder(language);
        // Another process may replace the model while a server runs.
        let replaced = folder.metadata().and_then(|folder| folder.modified()).ok();
        reading.cached_model(language.tag(), replaced, || {
            let encoder = workspace.encoder(language, progress)?;
            let outline = by_sentence(Arc::clone(&reading.reader));
            let own =
                replaced.map(|_| Classifier::open(&ModelFolder::open(&folder)?, &encoder, &outline)).transpose()?;
            if taxonomy.leaves().all(|leaf| knows(own.as_ref(), taxonomy, leaf)) {
                return Ok(Self { own, cold_start: None });
            }
            let folder = cold_start_model(reading, language, &encoder, progress)?;
            Ok(Self { own, cold_start: Some(Classifier::open(&folder, &encoder, &by_passage(reading)?)?) })
        })
    }

    /// The causes of each text.
    pub fn causes(&self, taxonomy: &Taxonomy, texts: &[&str], progress: &dyn Progress) -> Result<Vec<Modelled>> {
        let mut causes = vec![Modelled::default(); texts.len()];
        if let Some(model) = &self.own {
            for (causes, prediction) in causes.iter_mut().zip(model.predict(texts, progress)?) {
                causes.own = Some(findings(taxonomy, &prediction, model.version(), |_| true));
            }
        }
        if let Some(model) = &self.cold_start {
            let is_new = |leaf: &Cause| !knows(self.own.as_ref(), taxonomy, leaf);
            for (causes, prediction) in causes.iter_mut().zip(model.predict(texts, progress)?) {
                causes.cold_start = Some(findings(taxonomy, &prediction, model.version(), is_new));
            }
        }
        Ok(causes)
    }

    /// The rows from which a label was learnt, apart from its wordings.
    pub fn examples(&self, label: &[String]) -> usize {
        self.own.iter().chain(&self.cold_start).find_map(|model| model.examples(label)).unwrap_or(0)
    }
}

impl From<Classifier> for Classifiers {
    fn from(own: Classifier) -> Self {
        Self { own: Some(own), cold_start: None }
    }
}

/// The cold-start model of the workspace's taxonomy, trained once for each user and encoder.
pub(crate) fn cold_start_model(
    reading: &Reading,
    language: Language,
    encoder: &Encoder,
    progress: &dyn Progress,
) -> Result<ModelFolder> {
    let labels = labels(&reading.ontology.taxonomy, language);
    let wordings = serde_json::to_string(&labels).expect("plain data");
    let inputs = [REVISION, encoder.identity(), &wordings, starter_causes(&reading.workspace, language)];
    let outline = by_passage(reading)?;
    let train = |folder: &Path| {
        progress.note("Training the cold-start model of causes; it is reused until the taxonomy changes");
        let rows = starter_examples(reading, language)
            .map_err(|error| tailboard_inference::Error::Input(error.to_string()))?;
        let material = Material { rows: &rows, labels: &labels, ..Material::default() };
        let faintest = if language == Language::English { ENGLISH_THRESHOLD } else { FAINTEST };
        let settings = Settings { threshold: Some(faintest), ..Settings::cold_start(encoder) };
        Classifier::train(material, encoder, &outline, &settings, folder, progress).map(drop)
    };
    Ok(ModelFolder::cached("causes", &inputs.map(str::as_bytes), train)?)
}

fn knows(model: Option<&Classifier>, taxonomy: &Taxonomy, leaf: &Cause) -> bool {
    model.is_some_and(|model| model.examples(&codes(taxonomy, &leaf.iri)).is_some())
}

/// The predicted leaves. A group with no likely leaf says too little to store.
fn findings(
    taxonomy: &Taxonomy,
    prediction: &Prediction,
    producer: &str,
    wanted: impl Fn(&Cause) -> bool,
) -> Vec<CauseFinding> {
    let finding = |(label, &score): (&LabelPath, &f32)| {
        let cause =
            taxonomy.with_code(label.last()?).filter(|cause| taxonomy.children(Some(&cause.iri)).next().is_none())?;
        let evidence = prediction.evidence.iter().filter(|evidence| evidence.label == *label);
        wanted(cause).then(|| CauseFinding {
            cause: cause.iri.clone(),
            evidence: evidence.map(|found| EvidenceFinding { span: found.span, relevance: found.relevance }).collect(),
            producer: producer.to_owned(),
            score,
            review: Review::Unreviewed,
        })
    };
    prediction.labels.iter().zip(&prediction.scores).filter_map(finding).collect()
}

/// A cause as the models name it.
pub(super) fn codes(taxonomy: &Taxonomy, iri: &str) -> LabelPath {
    taxonomy.path(iri).into_iter().map(|cause| cause.code.clone()).collect()
}

/// The taxonomy in one language, with each leaf's definition and cues.
pub(super) fn labels(taxonomy: &Taxonomy, language: Language) -> Vec<Label> {
    let label = |cause: &Cause| {
        let is_leaf = taxonomy.children(Some(&cause.iri)).next().is_none();
        let mut wordings: Vec<String> =
            cause.cues.iter().filter(|cue| cue.is_ascii() == (language == Language::English)).cloned().collect();
        wordings.push(cause.definition.get(language).to_owned());
        wordings.retain(|wording| is_leaf && !wording.is_empty());
        wordings.sort();
        Label { path: codes(taxonomy, &cause.iri), name: cause.label.get(language).to_owned(), wordings }
    };
    taxonomy.causes().iter().map(label).collect()
}

/// The vocabulary's spellings, each with the type that it has in a report.
pub(super) fn entity_terms(ontology: &Ontology) -> Vec<Term> {
    let mut terms = Vec::new();
    for term in ontology.vocabulary.terms() {
        if let Some(kind) = ontology.entity_type(term, RecordKind::Accident.class().as_str()) {
            terms.extend(term.spellings().map(|text| Term { text: text.to_owned(), class: kind.name.clone() }));
        }
    }
    terms
}

/// The starter sentences whose causes the workspace's taxonomy still has. A code that now has another name and
/// another definition is another cause.
pub(super) fn starter_examples(reading: &Reading, language: Language) -> Result<Vec<Example>> {
    let file = starter_causes(&reading.workspace, language);
    if file.is_empty() {
        return Ok(Vec::new());
    }
    let (shipped, taxonomy) = (Ontology::from_graph(&starter_graph())?.taxonomy, &reading.ontology.taxonomy);
    let current = |path: &LabelPath| {
        let then = shipped.with_code(path.last()?)?;
        let now = taxonomy.get(&then.iri)?;
        let is_same = now.iri != then.iri || now.label.zh == then.label.zh || now.definition.zh == then.definition.zh;
        is_same.then(|| codes(taxonomy, &now.iri))
    };
    let rows: Vec<Example> = read_json_rows(&Source::new("starter examples", file.into())?).map_err(Error::from)?;
    let relabel = |row: Example| Some(Example::new(row.text, row.labels?.iter().map(current).collect::<Option<_>>()?));
    Ok(rows.into_iter().filter_map(relabel).collect())
}

fn starter_causes(workspace: &Workspace, language: Language) -> &'static str {
    let file = language.pick("data/starter/causes.jsonl", "data/starter/causes-en.jsonl");
    workspace.options().assets.get(file).unwrap_or_default()
}
