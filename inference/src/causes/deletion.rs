//! Whether evidence is faithful: what deleting it does to its label's score.

use serde::Serialize;
use tailboard_text::{Progress, Span};

use super::Classifier;
use crate::{Error, Result};

/// Mean scores of the predicted labels, in the reports that have more than one statement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Faithfulness {
    pub labels: usize,
    pub whole: f64,
    /// Without the label's first evidence.
    pub without_evidence: f64,
    /// Without the statement after that, or the first if the evidence is the last.
    pub without_another: f64,
}

impl Classifier {
    /// Reads each text again without each predicted label's first evidence, and without another statement.
    pub fn faithfulness(&self, texts: &[&str], progress: &dyn Progress) -> Result<Faithfulness> {
        let (predictions, tree) = (self.predict(texts, progress)?, &self.description.tree);
        progress.stage("Deleting evidence", texts.len() as u64);
        let (mut sums, mut labels) = ([0.0; 3], 0);
        for (text, prediction) in texts.iter().zip(predictions) {
            if progress.cancelled() {
                return Err(Error::Cancelled);
            }
            let spans: Vec<Span> = self.reader.whole_report(text)?.statements.iter().map(|found| found.span).collect();
            let first_evidence = |label: &Vec<String>| {
                let evidence = prediction.evidence.iter().find(|evidence| evidence.label == *label)?;
                let at = spans.iter().position(|&span| span == evidence.span).filter(|_| spans.len() > 1)?;
                Some((tree.find(label)?, [at, (at + 1) % spans.len()]))
            };
            let trials: Vec<_> = prediction.labels.iter().map(first_evidence).collect();
            let mut deleted: Vec<usize> = trials.iter().flatten().flat_map(|trial| trial.1).collect();
            deleted.sort_unstable();
            deleted.dedup();
            let without = |&at: &usize| self.reader.report(text, &[&spans[..at], &spans[at + 1..]].concat());
            let read = self.read(&mut deleted.iter().map(without).collect::<Result<Vec<_>>>()?, progress)?;
            for (trial, whole) in trials.into_iter().zip(prediction.scores) {
                let Some((label, gone)) = trial else { continue };
                let [evidence, another] = gone.map(|at| {
                    read[deleted.partition_point(|&other| other < at)].0.scores(self.decision().share, tree.len())
                        [label]
                });
                sums.iter_mut().zip([whole, evidence, another]).for_each(|(sum, score)| *sum += f64::from(score));
                labels += 1;
            }
            progress.advance(1);
        }
        let [whole, without_evidence, without_another] = sums.map(|sum| sum / labels.max(1) as f64);
        Ok(Faithfulness { labels, whole, without_evidence, without_another })
    }
}
