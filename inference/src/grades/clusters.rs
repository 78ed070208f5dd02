//! K-means over the jobs' search vectors, in two levels: a few clusters for people, each cut into cells for search.

use linfa::DatasetBase;
use linfa::traits::Fit;
use linfa_clustering::KMeans;
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::precedents::EXACT_UP_TO;
use super::spread;
use crate::kernels::{self, matrix};
use crate::{Error, Result};

const MOST_CLUSTERS: usize = 32;
/// The jobs of an average cell.
const CELL: usize = 64;
/// K-means sees at most this many jobs for each centroid that it places.
const SAMPLE: usize = 40;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Clusters {
    pub(super) width: usize,
    centroids: Vec<f32>,
    /// The centroids of the cells; those of the clusters while the jobs are few.
    pub(super) cells: Vec<f32>,
}

impl Clusters {
    /// √n clusters, up to 32, of vectors that lie end to end.
    pub fn fit(vectors: &[f32], width: usize) -> Result<Self> {
        let rows: Vec<&[f32]> = vectors.chunks(width).collect();
        let centroids = k_means(&rows, rows.len().isqrt().min(MOST_CLUSTERS))?;
        if rows.len() <= EXACT_UP_TO {
            return Ok(Self { width, cells: centroids.clone(), centroids });
        }
        let mut members = vec![Vec::new(); centroids.len() / width];
        nearest_centroids(&centroids, vectors, width)
            .into_iter()
            .zip(rows)
            .for_each(|(cluster, row)| members[cluster].push(row));
        let cells =
            members.par_iter().map(|rows| k_means(rows, rows.len().div_ceil(CELL))).collect::<Result<Vec<_>>>()?;
        Ok(Self { width, centroids, cells: cells.concat() })
    }

    /// The cluster of each of the vectors (Eq. 15).
    pub fn assign(&self, vectors: &[f32]) -> Vec<usize> {
        nearest_centroids(&self.centroids, vectors, self.width)
    }
}

/// Up to `count` centroids, end to end, by k-means++ with linfa's fixed seed.
fn k_means(rows: &[&[f32]], count: usize) -> Result<Vec<f32>> {
    let mut sample: Vec<&[f32]> = spread(0..rows.len(), SAMPLE * count).into_iter().map(|at| rows[at]).collect();
    // k-means++ cannot place more centroids than there are distinct points.
    sample.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    sample.dedup();
    if sample.len() <= count {
        return Ok(sample.concat());
    }
    let failed = |reason: String| Error::Input(format!("the jobs cannot be clustered: {reason}"));
    let points = Array2::from_shape_vec((sample.len(), sample[0].len()), sample.concat())
        .map_err(|error| failed(error.to_string()))?;
    let model = KMeans::params(count).n_runs(1).max_n_iterations(10).tolerance(1e-3).fit(&DatasetBase::from(points));
    Ok(model.map_err(|error| failed(error.to_string()))?.centroids().iter().copied().collect())
}

pub(super) fn nearest_centroids(centroids: &[f32], vectors: &[f32], width: usize) -> Vec<usize> {
    let halves: Vec<f32> = centroids.chunks(width).map(|centroid| -kernels::dot(centroid, centroid) / 2.0).collect();
    let block = |vectors: &[f32]| {
        let scores = kernels::affine(matrix(vectors, width), matrix(centroids, width).transposed(), Some(&halves));
        let best = |row: &[f32]| (0..row.len()).max_by(|&a, &b| row[a].total_cmp(&row[b])).unwrap_or(0);
        scores.chunks(halves.len()).map(best).collect::<Vec<_>>()
    };
    vectors.par_chunks(1024 * width).flat_map_iter(block).collect()
}
