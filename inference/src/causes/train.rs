//! Training: the kernel model first, then the network on the passages that the kernel model attributed the labels to.

use std::collections::BTreeSet;
use std::path::Path;

use candle_core::Tensor;
use rayon::prelude::*;
use tailboard_text::{Progress, Span};

use super::attribution::Gold;
use super::decode::{Decision, Judged, Reading, Readings};
use super::kernel::Kernel;
use super::network::{Input, Network};
use super::objective::{Lesson, Objective};
use super::report::Report;
use super::tree::{Tree, with_ancestors};
use super::views::Views;
use super::{
    Classifier, Description, Example, KIND, Label, Outline, Reader, Settings, evaluation, joined, kernel_readings,
};
use crate::entities::Term;
use crate::masked::MaskedHead;
use crate::nn::{Params, Pass};
use crate::training::{History, Learner, fill, fit};
use crate::{Encoder, Error, ModelFolder, Result};

/// A longer report trains in stretches of about this many tokens, so that memory does not grow with it.
const STRETCH_TOKENS: usize = 1024;

/// What a classifier learns from.
#[derive(Clone, Copy, Default)]
pub struct Material<'a> {
    pub rows: &'a [Example],
    /// Rows that choose the epoch, the mixture and the thresholds.
    pub dev: &'a [Example],
    /// A taxonomy; the rows' own labels are added to it.
    pub labels: &'a [Label],
    /// Phrases that are entities wherever they occur, each with its type as its class.
    pub terms: &'a [Term],
}

/// Rows as the models read them.
struct Prepared {
    reports: Vec<Report>,
    views: Vec<Vec<Views>>,
    /// `None` for a row that has only entities.
    gold: Vec<Option<Gold>>,
}

impl Prepared {
    /// `wordings` are read whole: a definition may sound like advice.
    fn new(
        rows: &[Example],
        wordings: &[Example],
        reader: &Reader,
        tree: &Tree,
        kinds: &[String],
        progress: &dyn Progress,
    ) -> Result<Self> {
        let read = |row: &Example| {
            let mut report = reader.whole_report(&row.text)?;
            if let Some(entities) = &row.entities {
                report.set_entities(
                    entities.iter().filter_map(|entity| Some((entity.span, kinds.binary_search(&entity.kind).ok()?))),
                );
            }
            Ok(report)
        };
        let whole = wordings.par_iter().map(|row| reader.report(&row.text, &[Span::of(&row.text)]));
        let mut reports = rows.par_iter().map(read).chain(whole).collect::<Result<Vec<_>>>()?;
        let views = reader.encode(&mut reports, progress)?;
        let gold = |(row, report): (&Example, &Report)| row.labels.is_some().then(|| Gold::new(row, report, tree));
        Ok(Self { gold: rows.iter().chain(wordings).zip(&reports).map(gold).collect(), reports, views })
    }
}

/// Fits the kernel model to the labelled passages of these sets, and gives their targets in order.
fn fit_kernel(sets: &[&Prepared], tree: &Tree, settings: &Settings) -> Result<(Kernel, Vec<f32>)> {
    let rows = || {
        sets.iter()
            .flat_map(|set| set.gold.iter().zip(&set.views))
            .filter_map(|(gold, views)| Some((gold.as_ref()?, views)))
    };
    let views: Vec<_> = rows().flat_map(|(_, views)| views).map(|views| views.whole.clone()).collect();
    if views.is_empty() {
        return Err(Error::Input("no labelled row has any text to learn from".into()));
    }
    let attribute = |scores: Option<&[f32]>| {
        let mut targets = Vec::new();
        for (gold, _) in rows() {
            targets.extend(gold.targets(scores.map(|scores| &scores[targets.len()..]), tree, settings.exclusive));
        }
        targets
    };
    Kernel::fit(views, tree.len(), settings, attribute)
}

/// The dev rows, and the search for a rule on them.
struct Judge<'a> {
    dev: &'a Prepared,
    kernel: Vec<Reading>,
    nodes: Vec<Vec<bool>>,
    tree: &'a Tree,
    settings: &'a Settings,
    always: bool,
}

impl Judge<'_> {
    fn read(&self, network: Option<&Network>) -> Result<Vec<Readings>> {
        Ok(joined(self.kernel.clone(), network, &self.dev.reports)?.into_iter().map(|read| read.0).collect())
    }

    fn search(&self, readings: &[Readings], share: Option<f32>) -> (Decision, f64) {
        let rows = readings.iter().zip(&self.nodes).zip(&self.dev.gold).filter(|(_, gold)| gold.is_some());
        let judged: Vec<Judged<'_>> = rows.map(|((readings, nodes), _)| (readings, nodes.as_slice())).collect();
        Decision::search(&judged, self.tree, self.settings, share, self.always)
    }
}

struct Pupil<'a> {
    objective: Objective<'a>,
    /// The same weights without gradients.
    reader: &'a Network,
    judge: &'a Judge<'a>,
    stretches: Vec<Vec<Lesson<'a>>>,
}

impl Learner for Pupil<'_> {
    fn loss(&mut self, rows: &[usize], pass: &mut Pass) -> Result<Tensor> {
        let lessons = rows.iter().enumerate().flat_map(|(graph, &row)| {
            self.stretches[row].iter().map(move |lesson| Lesson { input: Input { graph, ..lesson.input }, ..*lesson })
        });
        self.objective.loss(&lessons.collect::<Vec<_>>(), pass)
    }

    fn score(&mut self) -> Result<Option<f64>> {
        if self.judge.nodes.is_empty() {
            return Ok(None);
        }
        // The network is judged alone: beside the kernel model, a barely trained one would often tie.
        Ok(Some(self.judge.search(&self.judge.read(Some(self.reader))?, Some(1.0)).1))
    }
}

impl Classifier {
    /// Trains a model into the folder `out`.
    pub fn train(
        material: Material<'_>,
        encoder: &Encoder,
        outline: &Outline,
        settings: &Settings,
        out: &Path,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let Material { rows, dev, labels, terms } = material;
        settings.check()?;
        Example::check_all(rows, "training")?;
        Example::check_all(dev, "dev")?;
        let tree = Tree::new(labels, rows);
        if tree.len() == 0 {
            return Err(Error::Input("the training rows have no label".into()));
        }
        let (kinds, lexicon) = if settings.has_entities() { entity_types(rows, terms) } else { Default::default() };
        let reader = Reader::new(encoder, outline, settings, &lexicon)?;
        let training = Prepared::new(rows, &wordings(&tree, labels), &reader, &tree, &kinds, progress)?;
        let unmarked: Vec<_> = dev.iter().map(|row| Example { entities: None, ..row.clone() }).collect();
        let held_out = Prepared::new(&unmarked, &[], &reader, &tree, &kinds, progress)?;

        progress.stage("Fitting the kernel model", 0);
        let (mut kernel, targets) = fit_kernel(&[&training], &tree, settings)?;
        let has_node = |row: &Example| {
            let nodes = with_ancestors(row.deepest());
            tree.nodes.iter().map(|node| nodes.contains(node.path.as_slice())).collect()
        };
        let judge = Judge {
            dev: &held_out,
            kernel: kernel_readings(&kernel, &held_out.views, tree.len()),
            nodes: dev.iter().map(has_node).collect(),
            tree: &tree,
            settings,
            // A taxonomy given apart from the rows may have no label for a report.
            always: labels.is_empty()
                && rows.iter().all(|row| row.labels.as_ref().is_none_or(|labels| !labels.is_empty())),
        };

        let params = Params::new(settings.schedule.seed);
        let (mut history, mut trained) = (History::default(), None);
        if settings.network {
            let network = Network::new(settings, &tree, kinds.len(), encoder, &params)?;
            let masked_head = (settings.losses.mlm > 0.0).then(|| MaskedHead::new(encoder, &params)).transpose()?;
            let reader = trained.insert(Network::new(settings, &tree, kinds.len(), encoder, &params.detached())?);
            let objective =
                Objective { network: &network, masked_head: masked_head.as_ref(), encoder, settings, tree: &tree };
            let stretches = stretches(&training, rows, &targets, tree.len());
            let tokens = |lesson: &Lesson<'_>| lesson.input.states.rows() + 2 * tree.depth();
            let lengths: Vec<usize> = stretches.iter().map(|stretch| stretch.iter().map(tokens).sum()).collect();
            let mut pupil = Pupil { objective, reader, judge: &judge, stretches };
            history = fit("Training", &params, &mut pupil, &lengths, &settings.schedule, progress)?;
        }

        let readings = judge.read(trained.as_ref())?;
        let share = if settings.network { settings.share } else { Some(0.0) };
        let decisions = [share, Some(0.0), Some(1.0)].map(|share| judge.search(&readings, share).0);
        let predict = |(report, readings)| decisions.map(|rule| rule.predict(report, readings, &tree));
        let predictions: Vec<_> = held_out.reports.iter().zip(&readings).map(predict).collect();
        let scores = (!dev.is_empty()).then(|| evaluation(dev, &predictions, &tree, settings.network));
        if settings.refit && !dev.is_empty() {
            kernel = fit_kernel(&[&training, &held_out], &tree, settings)?.0;
        }
        let kernel = kernel.store(&params)?;
        let description =
            Description { settings: settings.clone(), tree, kinds, lexicon, kernel, decisions, dev: scores };
        Self::open(&ModelFolder::save(out, KIND, Some(encoder), &description, &params, &history)?, encoder, outline)
    }
}

/// Each leaf's name, and each label's wordings, as a row with that label.
fn wordings(tree: &Tree, labels: &[Label]) -> Vec<Example> {
    let names =
        (0..tree.len()).filter(|&node| tree.is_leaf(node)).map(|node| (&tree.nodes[node].name, &tree.nodes[node].path));
    let others = labels.iter().flat_map(|label| label.wordings.iter().map(|wording| (wording, &label.path)));
    let distinct: BTreeSet<_> = names.chain(others).collect();
    distinct.into_iter().map(|(text, path)| Example::new(text, vec![path.clone()])).collect()
}

fn entity_types(rows: &[Example], terms: &[Term]) -> (Vec<String>, Vec<(String, usize)>) {
    let labelled = rows.iter().flat_map(|row| row.entities.iter().flatten()).map(|entity| &entity.kind);
    let kinds: Vec<String> =
        labelled.chain(terms.iter().map(|term| &term.class)).collect::<BTreeSet<_>>().into_iter().cloned().collect();
    let lexicon =
        terms.iter().map(|term| (term.text.clone(), kinds.partition_point(|kind| *kind < term.class))).collect();
    (kinds, lexicon)
}

/// The passages of each training row, in runs that share a graph.
fn stretches<'a>(training: &'a Prepared, rows: &[Example], targets: &'a [f32], labels: usize) -> Vec<Vec<Lesson<'a>>> {
    // Where no row has labelled entities, the lexicon's matches stand in.
    let by_lexicon = rows.iter().all(|row| row.entities.is_none());
    let (mut targets, mut stretches) = (targets.chunks(labels), Vec::new());
    for (at, (report, gold)) in training.reports.iter().zip(&training.gold).enumerate() {
        let teaches_entities = by_lexicon || rows.get(at).is_some_and(|row| row.entities.is_some());
        let lessons = report.states.iter().enumerate().map(|(passage, states)| Lesson {
            input: Input { report, passage, states, graph: 0 },
            targets: gold.as_ref().and_then(|_| targets.next()),
            teaches_entities,
        });
        stretches.extend(fill(lessons, STRETCH_TOKENS, |lesson| lesson.input.tokens().len()));
    }
    stretches
}
