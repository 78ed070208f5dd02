//! Intervals and information, from counts alone.

use super::RateDifference;

/// The normal quantile of a two-sided 95% interval.
const Z: f64 = 1.959_963_984_540_054;

/// A count and the number of trials that it is out of.
pub type Proportion = (usize, usize);

/// `part / whole`, and 0 of nothing.
pub fn ratio(part: usize, whole: usize) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

/// The 95% Wilson interval of a proportion; all of 0 to 1 without trials.
pub fn wilson(count: usize, trials: usize) -> (f64, f64) {
    if trials == 0 {
        return (0.0, 1.0);
    }
    let (p, n) = (ratio(count, trials), trials as f64);
    let scale = 1.0 + Z * Z / n;
    let centre = (p + Z * Z / (2.0 * n)) / scale;
    let reach = Z * (p * (1.0 - p) / n + Z * Z / (4.0 * n * n)).sqrt() / scale;
    (if count == 0 { 0.0 } else { centre - reach }, if count == trials { 1.0 } else { centre + reach })
}

/// The first proportion less the second, with Newcombe's interval from their Wilson intervals.
pub fn newcombe(first: Proportion, second: Proportion) -> RateDifference {
    let [(p, (p_low, p_high)), (q, (q_low, q_high))] = [first, second].map(|(k, n)| (ratio(k, n), wilson(k, n)));
    RateDifference {
        value: p - q,
        low: p - q - (p - p_low).hypot(q_high - q),
        high: p - q + (p_high - p).hypot(q - q_low),
    }
}

/// The Mantel-Haenszel difference over strata, with Sato's variance. None if that variance is zero.
pub fn mantel_haenszel(strata: impl IntoIterator<Item = (Proportion, Proportion)>) -> Option<RateDifference> {
    let (mut weight, mut weighted, mut p, mut q) = (0.0, 0.0, 0.0, 0.0);
    for ((a, n1), (b, n0)) in strata.into_iter().filter(|((_, n1), (_, n0))| *n1 > 0 && *n0 > 0) {
        let [a, n1, b, n0] = [a, n1, b, n0].map(|count| count as f64);
        let n = n1 + n0;
        weight += n1 * n0 / n;
        weighted += (a * n0 - b * n1) / n;
        p += (n1 * n1 * b - n0 * n0 * a + n1 * n0 * (n0 - n1) / 2.0) / (n * n);
        q += (a * (n0 - b) + b * (n1 - a)) / (2.0 * n);
    }
    let value = weighted / weight;
    let reach = Z * (value * p + q).sqrt() / weight;
    (reach > 1e-12).then(|| RateDifference { value, low: (value - reach).max(-1.0), high: (value + reach).min(1.0) })
}

/// The mutual information of a contingency table, in nats.
#[derive(Clone, Copy, Debug, Default)]
pub struct Information {
    pub observed: f64,
    /// Its mean over every permutation of one variable, computed exactly.
    pub by_chance: f64,
    pub records: usize,
}

impl Information {
    /// The rows of `table` are all of one length.
    pub fn of(table: &[Vec<usize>]) -> Self {
        let rows: Vec<usize> = table.iter().map(|row| row.iter().sum()).collect();
        let width = table.first().map_or(0, Vec::len);
        let columns: Vec<usize> = (0..width).map(|at| table.iter().map(|row| row[at]).sum()).collect();
        let mut found = Self { records: rows.iter().sum(), ..Self::default() };
        if [&rows, &columns].iter().any(|totals| totals.contains(&found.records)) {
            return found;
        }
        for (row, &a) in table.iter().zip(&rows).filter(|(_, a)| **a > 0) {
            for (&cell, &b) in row.iter().zip(&columns).filter(|(_, b)| **b > 0) {
                let [a, b, n] = [a, b, found.records].map(|count| count as f64);
                let term = |cell: f64| if cell == 0.0 { 0.0 } else { cell / n * (n * cell / (a * b)).ln() };
                found.observed += term(cell as f64);
                found.by_chance += hypergeometric_mean(a, b, n, term);
            }
        }
        Self { observed: found.observed.max(0.0), ..found }
    }

    /// How often chance alone would give as much: a G-test whose degrees of freedom match the exact mean.
    pub fn p_value(&self) -> f64 {
        let n = self.records as f64;
        statrs::function::gamma::checked_gamma_ur(n * self.by_chance, n * self.observed).unwrap_or(1.0)
    }
}

/// The mean of `term` over a cell with margins `a` and `b` in a table of `n`, outwards from the likeliest count.
fn hypergeometric_mean(a: f64, b: f64, n: f64, term: impl Fn(f64) -> f64) -> f64 {
    const NEGLIGIBLE: f64 = 1e-18;
    let mode = ((a + 1.0) * (b + 1.0) / (n + 2.0)).floor();
    let (mut mass, mut sum) = (1.0, term(mode));
    for step in [1.0, -1.0] {
        let (mut k, mut weight) = (mode, 1.0);
        loop {
            weight *= if step > 0.0 {
                (a - k) * (b - k) / ((k + 1.0) * (n - a - b + k + 1.0))
            } else {
                k * (n - a - b + k) / ((a - k + 1.0) * (b - k + 1.0))
            };
            k += step;
            if weight < NEGLIGIBLE {
                break;
            }
            mass += weight;
            sum += weight * term(k);
        }
    }
    sum / mass
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn intervals_equal_newcombes_published_examples() {
        let rounded = |(low, high): (f64, f64)| format!("{low:.4} {high:.4}");
        assert_eq!(rounded(wilson(81, 263)), "0.2553 0.3662");
        assert_eq!(rounded(wilson(0, 20)), "0.0000 0.1611");
        let difference = newcombe((56, 70), (48, 80));
        assert_eq!(rounded((difference.low, difference.high)), "0.0524 0.3339");
    }

    #[test]
    fn one_stratum_gives_the_plain_difference_and_its_wald_interval() {
        let found = mantel_haenszel([((56, 70), (48, 80))]).unwrap();
        let wald = Z * (0.8 * 0.2 / 70.0 + 0.6 * 0.4 / 80.0_f64).sqrt();
        assert!((found.value - 0.2).abs() < 1e-12 && (found.high - 0.2 - wald).abs() < 1e-12);
        assert_eq!(mantel_haenszel([((0, 5), (0, 9)), ((1, 2), (0, 0))]), None);
        assert_eq!(mantel_haenszel([]), None);
    }

    #[test]
    fn chance_is_the_mean_over_every_permutation() {
        let (factor, target) = ([0, 0, 0, 1, 1, 2, 2], [0, 0, 1, 1, 1, 1, 2]);
        let of = |target: &[usize]| {
            let mut table = vec![vec![0; 3]; 3];
            factor.iter().zip(target).for_each(|(&row, &column)| table[row][column] += 1);
            Information::of(&table)
        };
        let all = target.into_iter().permutations(7).map(|shuffled| of(&shuffled).observed).collect_vec();
        assert!((of(&target).by_chance - all.iter().sum::<f64>() / all.len() as f64).abs() < 1e-12);
    }

    #[test]
    fn a_constant_or_empty_table_holds_nothing() {
        for table in [vec![], vec![vec![0, 0]], vec![vec![3, 4]], vec![vec![3, 0], vec![4, 0]]] {
            let found = Information::of(&table);
            assert_eq!((found.observed, found.by_chance, found.p_value()), (0.0, 0.0, 1.0));
        }
    }
}
