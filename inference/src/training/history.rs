//! What happened in a training run, as numbers and as a picture.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

/// One epoch's figures.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// The mean loss of its batches.
    pub loss: f32,
    /// The score on the dev rows, if there are any. Higher is better.
    pub score: Option<f64>,
}

/// The course of a training run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// The epochs that ran.
    pub epochs: Vec<Epoch>,
    /// The index of the epoch whose weights were kept.
    pub best: usize,
    /// Whether the run was stopped from outside.
    pub interrupted: bool,
}

impl History {
    /// The dev score of the weights that were kept.
    pub fn best_score(&self) -> Option<f64> {
        self.epochs.get(self.best)?.score
    }

    /// The learning curves as an SVG picture: the loss on the left, the dev score on the right.
    pub fn curve(&self) -> String {
        let mut svg = String::from(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 260" font-family="sans-serif" font-size="12">"#,
        );
        svg.push_str(r#"<rect width="720" height="260" fill="white"/>"#);
        self.panel(&mut svg, 0, "Training loss", self.epochs.iter().map(|epoch| f64::from(epoch.loss)).collect());
        self.panel(&mut svg, 360, "Dev score", self.epochs.iter().filter_map(|epoch| epoch.score).collect());
        svg + "</svg>\n"
    }

    fn panel(&self, svg: &mut String, left: usize, title: &str, values: Vec<f64>) {
        let Some(&kept) = values.get(self.best) else { return };
        let (low, high) = values.iter().fold((kept, kept), |(low, high), &value| (low.min(value), high.max(value)));
        let x = |epoch: usize| 60.0 + 280.0 * epoch as f64 / (values.len() - 1).max(1) as f64;
        let y = |value: f64| 220.0 - 180.0 * (value - low) / (high - low).max(f64::EPSILON);
        let points: Vec<_> =
            values.iter().enumerate().map(|(i, &value)| format!("{:.1},{:.1}", x(i), y(value))).collect();
        let (points, last, best, best_x, best_y) =
            (points.join(" "), values.len(), self.best + 1, x(self.best), y(kept));
        let _ = write!(
            svg,
            r##"<g transform="translate({left})"><text x="60" y="22">{title}: {kept:.3} in epoch {best}, which was kept</text>
<path d="M60 40V220H340" fill="none" stroke="#888"/><polyline points="{points}" fill="none" stroke="#1f5fa8" stroke-width="2"/>
<circle cx="{best_x:.1}" cy="{best_y:.1}" r="4" fill="#c0392b"/><text x="60" y="238">1</text>
<g text-anchor="end"><text x="54" y="44">{high:.2}</text><text x="54" y="224">{low:.2}</text><text x="340" y="238">epoch {last}</text></g></g>"##
        );
    }
}
