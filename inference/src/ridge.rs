//! The solver of kernel ridge regression, for the grader and for the classifier of causes.
//!
//! With `A` the rows' similarities plus the penalty on the diagonal, the rows' weights are `A⁻¹ y`. A row's prediction
//! from all the other rows is `y - weight / diag(A⁻¹)` (Rifkin and Lippert, 2007), so leaving one out costs no refit.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{LltRegularization, cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{MatMut, Par, Spec};

use crate::kernels::{add_scaled, matrix, product};
use crate::{Error, Result};

/// The equations of some rows under one penalty, factored once for any number of targets.
pub(crate) struct System {
    /// `[rows, rows]`: the inverse of the Cholesky factor of `A`, a lower triangle.
    inverse_factor: Vec<f32>,
    /// The diagonal of `A⁻¹`.
    diagonal: Vec<f32>,
}

/// Both are `[rows, outputs]`, as the targets were.
pub(crate) struct Solution {
    pub weights: Vec<f32>,
    /// What each row would be given if it were left out.
    pub left_out: Vec<f32>,
}

impl System {
    /// `similarities` is `[rows, rows]`, and only its lower triangle is read.
    pub fn new(mut similarities: Vec<f32>, penalty: f32) -> Result<Self> {
        let rows = similarities.len().isqrt();
        similarities.iter_mut().step_by(rows + 1).for_each(|own| *own += penalty);
        // faer is quickest on columns. Read as columns, the transpose of our lower triangle is its lower triangle.
        for row in 0..rows {
            (0..row).for_each(|column| similarities[column * rows + row] = similarities[row * rows + column]);
        }
        let mut factor = MatMut::from_column_major_slice_mut(&mut similarities, rows, rows);
        // In exact arithmetic no pivot is below the penalty. Rounding can put it there when rows are equal.
        let floor =
            LltRegularization { dynamic_regularization_epsilon: penalty / 2.0, dynamic_regularization_delta: penalty };
        let mut scratch = MemBuffer::new(cholesky_in_place_scratch::<f32>(rows, Par::Seq, Spec::default()));
        cholesky_in_place(factor.as_mut(), floor, Par::Seq, MemStack::new(&mut scratch), Spec::default())
            .map_err(|_| Error::Input(format!("the regression has no solution with a penalty of {penalty}")))?;

        let mut inverse_factor = vec![0.0; rows * rows];
        let inverse = MatMut::from_row_major_slice_mut(&mut inverse_factor, rows, rows);
        invert_lower_triangular(inverse, factor.as_ref(), Par::Seq);
        let mut diagonal = vec![0.0; rows];
        for row in inverse_factor.chunks(rows) {
            diagonal.iter_mut().zip(row).for_each(|(sum, value)| *sum += value * value);
        }
        Ok(Self { inverse_factor, diagonal })
    }

    /// Fits `[rows, outputs]` targets, each output less its entry of `means`. The scores leave those means out too.
    pub fn solve(&self, mut targets: Vec<f32>, means: &[f32]) -> Solution {
        let (outputs, inverse) = (means.len(), matrix(&self.inverse_factor, self.diagonal.len()));
        targets.chunks_mut(outputs).for_each(|row| add_scaled(row, means, -1.0));
        let halfway = product(inverse, matrix(&targets, outputs));
        let weights = product(inverse.transposed(), matrix(&halfway, outputs));
        for ((row, weights), diagonal) in targets.chunks_mut(outputs).zip(weights.chunks(outputs)).zip(&self.diagonal) {
            add_scaled(row, weights, -diagonal.recip());
        }
        Solution { weights, left_out: targets }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::dot;

    const PENALTY: f32 = 0.5;

    fn point(row: usize) -> [f32; 5] {
        std::array::from_fn(|axis| ((row * 5 + axis).pow(2) as f32).sin())
    }

    fn target(row: usize) -> [f32; 2] {
        [f32::from(row.is_multiple_of(3)), (row as f32).cos()]
    }

    fn fit(rows: &[usize], penalty: f32) -> Solution {
        let lower = |a: usize, b: usize| if b <= a { dot(&point(rows[a]), &point(rows[b])) } else { 0.0 };
        let similarities = (0..rows.len().pow(2)).map(|at| lower(at / rows.len(), at % rows.len())).collect();
        let targets = rows.iter().flat_map(|&row| target(row)).collect();
        System::new(similarities, penalty).unwrap().solve(targets, &[0.25, 0.0])
    }

    fn predict(rows: &[usize], solution: &Solution, row: usize) -> [f32; 2] {
        let mut scores = [0.0; 2];
        for (&other, weights) in rows.iter().zip(solution.weights.chunks(2)) {
            add_scaled(&mut scores, weights, dot(&point(row), &point(other)));
        }
        scores
    }

    #[test]
    fn the_weights_solve_the_equations() {
        for size in [1, 2, 7, 200] {
            let rows: Vec<usize> = (0..size).collect();
            let solution = fit(&rows, PENALTY);
            for &row in &rows {
                let got = predict(&rows, &solution, row)[0] + PENALTY * solution.weights[2 * row] + 0.25;
                assert!((got - target(row)[0]).abs() < 1e-3, "row {row} of {size}: {got}");
            }
        }
    }

    #[test]
    fn a_left_out_score_is_that_of_a_fit_without_the_row() {
        let rows: Vec<usize> = (0..23).collect();
        for (row, closed_form) in fit(&rows, PENALTY).left_out.chunks(2).enumerate() {
            let others: Vec<usize> = rows.iter().copied().filter(|&other| other != row).collect();
            let plain = predict(&others, &fit(&others, PENALTY), row);
            assert!(plain.iter().zip(closed_form).all(|(a, b)| (a - b).abs() < 1e-3), "{plain:?}, {closed_form:?}");
        }
    }

    #[test]
    fn equal_rows_are_solved_and_what_is_no_number_is_refused() {
        assert!(fit(&[4; 40], 1e-3).weights.iter().all(|weight| weight.is_finite()));
        assert!(System::new(vec![f32::NAN], PENALTY).is_err());
    }
}
