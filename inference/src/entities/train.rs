//! Trains an extractor.

use std::mem::take;
use std::path::Path;

use candle_core::Tensor;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use tailboard_text::{Annotated, Annotation, Entity, Progress, Silent, Span};

use super::decode::ReadText;
use super::document::{Document, Gold, key};
use super::mentions::Counts;
use super::network::{Input, Network};
use super::schema::Schema;
use super::thresholds::{self, Candidates, STEP, Thresholds};
use super::vocabulary::{Vectors, Vocabulary};
use super::{Description, Extractor, KIND, Settings, Source};
use crate::nn::{Params, Pass};
use crate::training::{History, Learner, Schedule, fit, refit_rows};
use crate::{Encoder, Error, ModelFolder, Result};

/// A term of the user's own lexicon.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Term {
    pub text: String,
    /// Any name that terms of one sort share, or none. The model learns what it says of their type.
    pub class: String,
}

/// What an extractor learns from.
#[derive(Clone, Copy, Default)]
pub struct Material<'a> {
    pub rows: &'a [Annotated],
    /// Rows that choose the epoch and the thresholds. Without any, the last epoch is kept.
    pub dev: &'a [Annotated],
    pub terms: &'a [Term],
    /// Unlabelled text, for mining terms and for their vectors.
    pub corpus: &'a [String],
}

/// Parts rows into training rows and about a tenth for dev rows. A text always falls on the same side, so a later
/// model can be compared with an earlier one. Too few rows to score on all stay for training.
pub fn hold_out(rows: Vec<Annotated>) -> (Vec<Annotated>, Vec<Annotated>) {
    const FEWEST_ROWS: usize = 100;
    let enough = rows.len() >= FEWEST_ROWS;
    rows.into_iter().partition(|row| !(enough && key(row.text.bytes().map(u64::from)).is_multiple_of(10)))
}

impl Extractor {
    /// Trains a model into the folder `out`. From the first epoch on, the folder holds the best model so far.
    pub fn train(
        material: Material<'_>,
        encoder: &Encoder,
        settings: &Settings,
        out: &Path,
        progress: &dyn Progress,
    ) -> Result<Self> {
        settings.check()?;
        let rows = distinct(material, progress)?;
        let mut schema = Schema::new(&rows);
        let tokenise =
            |texts: Vec<&str>| texts.par_iter().map(|text| Document::new(text, encoder)).collect::<Result<Vec<_>>>();
        let documents = tokenise(rows.iter().map(|row| row.text.as_str()).collect())?;
        let gold = schema.gold(rows.iter().copied(), &documents);
        if gold.iter().all(|gold| gold.spans.is_empty()) {
            return Err(Error::Input("the training rows have no entities".into()));
        }
        gold.iter().for_each(|gold| schema.note(gold));
        report_losses(&rows, &documents, &gold, &schema, encoder, progress);

        // A folder that cannot be written should not cost an epoch.
        std::fs::create_dir_all(out).map_err(Error::at(out))?;

        progress.stage("Mining terms", 0);
        let corpus = tokenise(material.corpus.iter().map(String::as_str).collect())?;
        let labelled: Vec<_> = documents.iter().collect();
        let (vocabulary, vectors) = Vocabulary::learn(&labelled, &corpus, material.terms, encoder, settings)?;
        let counts = Counts::new(&documents.iter().zip(&gold).collect::<Vec<_>>(), schema.longest);
        let mentions = counts.summary(settings.has(Source::Mentions));
        let description = Description {
            settings: settings.clone(),
            schema,
            vocabulary,
            mentions,
            thresholds: Thresholds::default(),
            dev: None,
        };

        let params = Params::new(settings.schedule.seed);
        let network = Network::new(&description, &vectors, encoder, &params)?;
        let inference = Network::new(&description, &Vectors::default(), encoder, &params.detached())?;
        let model = Self { description, network: inference, encoder: encoder.clone(), version: String::new() };
        let cover = |document: &Document| encoder.windows(document.len());
        let inputs =
            model.inputs(&labelled, &cover, &|row| Box::new(counts.without(&documents[row], &gold[row])), progress)?;
        let windows = labelled_windows(inputs, &gold);
        drop(counts);
        let dev_documents = tokenise(material.dev.iter().map(|row| row.text.as_str()).collect())?;
        let dev_inputs = model.new_inputs(&dev_documents.iter().collect::<Vec<_>>(), progress)?;

        let mut run = Run {
            model,
            network,
            params: &params,
            windows,
            dev: material.dev,
            dev_documents,
            dev_inputs,
            out,
            best: None,
        };
        let history = run.fit("Training the extractor", &settings.schedule, progress)?;
        (run.model.description.thresholds, run.model.description.dev) = run.best.take().unwrap_or_default();
        if settings.refit && !material.dev.is_empty() && !history.interrupted {
            let dev_gold = run.model.description.schema.gold(material.dev, &run.dev_documents);
            run.learn_dev_rows(&dev_gold, progress)?;
            let rows: Vec<_> = documents.iter().zip(&gold).chain(run.dev_documents.iter().zip(&dev_gold)).collect();
            let description = &mut run.model.description;
            description.mentions =
                Counts::new(&rows, description.schema.longest).summary(settings.has(Source::Mentions));
        }
        Self::open(&run.model.save(out, &params, &history)?, encoder)
    }

    fn save(&self, out: &Path, params: &Params, history: &History) -> Result<ModelFolder> {
        ModelFolder::save(out, KIND, Some(&self.encoder), &self.description, params, history)
    }
}

/// Each window of each text, with the labels that lie in it.
fn labelled_windows(inputs: Vec<Vec<Input>>, gold: &[Gold]) -> Vec<(Gold, Input)> {
    let texts = inputs.into_iter().zip(gold);
    texts
        .flat_map(|(inputs, gold)| inputs.into_iter().map(|input| (gold.within(&input.window.tokens), input)))
        .collect()
}

/// The training rows, each text once and none that is also a dev row's.
fn distinct<'a>(material: Material<'a>, progress: &dyn Progress) -> Result<Vec<&'a Annotated>> {
    for (name, rows) in [("training", material.rows), ("dev", material.dev)] {
        for (number, row) in (1..).zip(rows) {
            row.check().map_err(|reason| Error::Input(format!("{name} row {number}: {reason}")))?;
        }
    }
    let dev: FxHashSet<&str> = material.dev.iter().map(|row| row.text.as_str()).collect();
    let mut seen = FxHashSet::default();
    let mut rows: Vec<_> = material.rows.iter().filter(|row| seen.insert(row.text.as_str())).collect();
    let shared = rows.iter().filter(|row| dev.contains(row.text.as_str())).count();
    // A file that is its own dev set is still learnt.
    if 2 * shared <= rows.len() {
        rows.retain(|row| !dev.contains(row.text.as_str()));
    } else {
        progress.note(&format!("{shared} training rows are dev rows too, so the dev scores are too high"));
    }
    if rows.len() < material.rows.len() {
        progress.note(&format!(
            "{} training rows repeat another row's text and are left out",
            material.rows.len() - rows.len()
        ));
    }
    Ok(rows)
}

/// Says which labels cannot be learnt as they stand.
fn report_losses(
    rows: &[&Annotated],
    documents: &[Document],
    gold: &[Gold],
    schema: &Schema,
    encoder: &Encoder,
    progress: &dyn Progress,
) {
    let (mut moved, mut long, mut far) = (0, 0, 0);
    for ((row, document), Gold { spans, links }) in rows.iter().zip(documents).zip(gold) {
        let fits = |span| document.tokens_of(span).is_some_and(|tokens| document.span_of(tokens) == span);
        moved += row.annotation.entities.iter().filter(|entity| !fits(entity.span)).count();
        long += spans.iter().filter(|span| span.end - span.start > schema.longest).count();
        let windows = encoder.windows(document.len());
        let together = |a: usize, b: usize| {
            let (start, end) = (spans[a].start.min(spans[b].start), spans[a].end.max(spans[b].end));
            windows.iter().any(|window| window.tokens.start <= start && end <= window.tokens.end)
        };
        far += links.iter().filter(|link| !together(link.head, link.tail)).count();
    }
    let losses = [
        (
            moved,
            "entities do not begin or end at the edge of a token, and are learnt from the nearest edges".to_owned(),
        ),
        (long, format!("entities are longer than {} tokens, and such spans may be missed", schema.longest)),
        (far, "relations join entities that share no window, and are not learnt".to_owned()),
    ];
    losses.iter().filter(|(count, _)| *count > 0).for_each(|(count, what)| progress.note(&format!("{count} {what}")));
}

struct Run<'a> {
    /// On the same weights as `network`, without gradients.
    model: Extractor,
    network: Network,
    params: &'a Params,
    windows: Vec<(Gold, Input)>,
    dev: &'a [Annotated],
    dev_documents: Vec<Document>,
    dev_inputs: Vec<Vec<Input>>,
    out: &'a Path,
    /// The thresholds and scores of the best epoch.
    best: Option<(Thresholds, Option<super::Evaluation>)>,
}

impl Run<'_> {
    fn fit(&mut self, title: &str, schedule: &Schedule, progress: &dyn Progress) -> Result<History> {
        let lengths: Vec<_> = self.windows.iter().map(|(_, input)| input.window.tokens.len()).collect();
        fit(title, self.params, self, &lengths, schedule, progress)
    }

    fn learn_dev_rows(&mut self, gold: &[Gold], progress: &dyn Progress) -> Result<()> {
        self.windows = refit_rows(take(&mut self.windows), labelled_windows(take(&mut self.dev_inputs), gold));
        self.dev = &[];
        self.fit("Learning the dev rows", &self.model.settings().schedule.for_refit(), progress).map(drop)
    }

    /// The thresholds of seen and of unseen entities, from predictions down to the lowest.
    fn entity_thresholds(&self, predicted: &[Annotation]) -> (f32, f32) {
        let mut sides = [Candidates::default(), Candidates::default()];
        for ((row, document), predicted) in self.dev.iter().zip(&self.dev_documents).zip(predicted) {
            let (labelled, side) =
                (&row.annotation.entities, |entity| usize::from(self.model.has_seen(document, entity)));
            labelled.iter().for_each(|entity| sides[side(entity)].labelled += 1);
            for entity in &predicted.entities {
                let right = labelled.iter().any(|label| identity(label) == identity(entity));
                sides[side(entity)].scored.push((entity.score.unwrap_or_default(), right));
            }
        }
        thresholds::for_entities(&sides[1], &sides[0], self.model.settings().unseen_recall)
    }

    fn relation_threshold(&self, predicted: &[Annotation]) -> f32 {
        let mut candidates = Candidates::default();
        for (Annotated { annotation: labelled, .. }, predicted) in self.dev.iter().zip(predicted) {
            candidates.labelled += labelled.relations.len();
            for found in &predicted.relations {
                let same = |label: usize, end: usize| {
                    identity(&labelled.entities[label]) == identity(&predicted.entities[end])
                };
                let right = labelled
                    .relations
                    .iter()
                    .any(|r| r.kind == found.kind && same(r.head, found.head) && same(r.tail, found.tail));
                candidates.scored.push((found.score.unwrap_or_default(), right));
            }
        }
        candidates.best()
    }
}

fn identity(entity: &Entity) -> (Span, &str) {
    (entity.span, &entity.kind)
}

impl Learner for Run<'_> {
    fn loss(&mut self, rows: &[usize], pass: &mut Pass) -> Result<Tensor> {
        let (gold, inputs): (Vec<_>, Vec<_>) =
            rows.iter().map(|&row| (&self.windows[row].0, &self.windows[row].1)).unzip();
        self.network.loss(&inputs, &gold, pass)
    }

    fn score(&mut self) -> Result<Option<f64>> {
        if self.dev.is_empty() {
            return Ok(None);
        }
        let documents: Vec<_> = self.dev_documents.iter().collect();
        let texts = self.model.read(&documents, &self.dev_inputs, &Silent)?;
        let annotate = |thresholds| {
            let annotate = |text: &ReadText| text.annotation(&self.model.network, &self.model.description, thresholds);
            texts.par_iter().map(annotate).collect::<Result<Vec<_>>>()
        };
        let (entities, unseen) =
            self.entity_thresholds(&annotate(Thresholds { entities: STEP, unseen: STEP, relations: f32::INFINITY })?);
        let mut predicted = annotate(Thresholds { entities, unseen, relations: STEP })?;
        let relations = self.relation_threshold(&predicted);
        predicted.iter_mut().for_each(|text| text.relations.retain(|relation| relation.score >= Some(relations)));
        let evaluation = self.model.evaluation(self.dev, &documents, &predicted);
        let score = evaluation.model.overall();
        self.model.description.thresholds = Thresholds { entities, unseen, relations };
        self.model.description.dev = Some(evaluation);
        Ok(Some(score))
    }

    fn keep(&mut self, history: &History) -> Result<()> {
        self.best = Some((self.model.description.thresholds, self.model.description.dev.clone()));
        self.model.save(self.out, self.params, &History { interrupted: true, ..history.clone() }).map(drop)
    }
}
