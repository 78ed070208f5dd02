//! Violations by month, with a flag on a rise that noise does not explain.

use itertools::Itertools;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::function::beta::checked_beta_reg;

use super::field::Field;
use super::resolve::days;
use super::selection::Selection;
use super::{Trend, TrendMonth};

/// The chance that a flat series is flagged anywhere at all, shared among its tests.
const FALSE_ALARMS: f64 = 0.04;
/// A month shows a jump, and a quarter a smaller rise that lasts.
const WINDOWS: [usize; 2] = [1, 3];
const SHORTEST_BASELINE: usize = 3;
const LONGEST_BASELINE: usize = 24;

/// One month's violations, and the inspections or days in which they were found.
#[derive(Clone, Copy, Debug)]
struct Observed {
    count: f64,
    exposure: f64,
}

impl Selection<'_> {
    pub fn trend(&self) -> Trend {
        let tallies = self.tally([&Field::Month]);
        let tallied = tallies.keys().filter_map(|[month]| month.as_ref());
        let first_date = self.dates().0.map(|(first, _)| first);
        let days_within = |month: &str| days_between(month, first_date, self.filter.to.as_deref());
        let in_period = |month: &&String| days_within(month) > 0.0;
        let listed =
            self.ledger.months.iter().filter(in_period).merge(tallied).dedup().filter(|_| first_date.is_some());
        let month = |month: &String| {
            let tally = tallies.get(&[Some(month.clone())]).copied().unwrap_or_default();
            let filter = self.narrowed(&Field::Month, Some(month));
            TrendMonth { month: month.clone(), count: tally.violations, rate: self.rate(&tally), rise: false, filter }
        };
        let mut months = listed.map(month).collect_vec();
        let by_rate = 2 * months.iter().filter(|month| month.rate.is_some()).count()
            > months.iter().filter(|month| month.count > 0).count();
        let observe = |month: &TrendMonth| match month.rate {
            _ if !by_rate => Some(Observed { count: month.count as f64, exposure: days_within(&month.month) }),
            rate => rate.map(|rate| Observed { count: rate.count as f64, exposure: rate.inspections as f64 }),
        };
        let observed = months
            .iter()
            .enumerate()
            .filter_map(|(at, month)| Some((at, observe(month).filter(|month| month.exposure > 0.0)?)));
        let (positions, series): (Vec<_>, Vec<_>) = observed.unzip();
        rises(&series, by_rate).into_iter().for_each(|at| months[positions[at]].rise = true);
        Trend { by_rate, months }
    }
}

/// The days of a month from the first record to the period's end: a part month is no quiet month.
fn days_between(month: &str, from: Option<&str>, to: Option<&str>) -> f64 {
    let Ok((first, last)) = days(month) else { return 0.0 };
    let [from, to] = [from, to].map(|date| date?.parse::<jiff::civil::Date>().ok());
    let (start, end) = (from.map_or(first, |from| from.max(first)), to.map_or(last, |to| to.min(last)));
    if end < start { 0.0 } else { f64::from(end.day() - start.day() + 1) }
}

/// The months that end a window which lies too far above the months before it. `bounded` counts cannot pass exposure.
fn rises(series: &[Observed], bounded: bool) -> Vec<usize> {
    let tests = (0..series.len())
        .cartesian_product(WINDOWS)
        .filter(|(end, window)| end + 1 >= window + SHORTEST_BASELINE)
        .collect_vec();
    let is_rise = |&&(end, window): &&(usize, usize)| {
        let (before, within) = series[..=end].split_at(end + 1 - window);
        let baseline = &before[before.len().saturating_sub(LONGEST_BASELINE)..];
        // A quarter's flag goes on its last month, so each of its months must be high.
        let is_high = |month: &Observed| month.count * sum(baseline).exposure > sum(baseline).count * month.exposure;
        within.iter().all(is_high) && p_value(baseline, sum(within), bounded) < FALSE_ALARMS / tests.len() as f64
    };
    tests.iter().filter(is_rise).map(|(end, _)| *end).dedup().collect()
}

fn sum(months: &[Observed]) -> Observed {
    Observed {
        count: months.iter().map(|month| month.count).sum(),
        exposure: months.iter().map(|month| month.exposure).sum(),
    }
}

/// How often a flat series would put as many violations into the window: the more cautious of an exact
/// binomial test and a t-test against the baseline's own scatter, as real months vary more than counts alone do.
fn p_value(baseline: &[Observed], window: Observed, bounded: bool) -> f64 {
    let before = sum(baseline);
    let pooled = (window.count + before.count) / (window.exposure + before.exposure);
    let spread = |rate: f64| if bounded { 1.0 - rate } else { 1.0 };
    let part = window.exposure / (window.exposure + before.exposure);
    let exact =
        checked_beta_reg(window.count / spread(pooled), before.count / spread(pooled) + 1.0, part).unwrap_or(1.0);

    let rate = before.count / before.exposure;
    let deviation =
        |month: &Observed| (month.count - rate * month.exposure).powi(2) / (rate * spread(rate) * month.exposure);
    let (scatter, freedom) = (baseline.iter().map(deviation).sum::<f64>(), baseline.len() as f64 - 1.0);
    if !scatter.is_normal() {
        return exact;
    }
    let variance = scatter / freedom * pooled * spread(pooled) * (1.0 / window.exposure + 1.0 / before.exposure);
    let t = (window.count / window.exposure - rate) / variance.sqrt();
    StudentsT::new(0.0, 1.0, freedom).map_or(1.0, |student| student.sf(t)).max(exact)
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    const RUNS: u64 = 400;

    /// The share of runs that have a flag in `watched`. Each month's rate is off by up to `wobble` of itself.
    fn flagged(
        months: usize,
        inspections: usize,
        bounded: bool,
        wobble: f64,
        rate: impl Fn(usize) -> f64,
        watched: std::ops::Range<usize>,
    ) -> f64 {
        let is_flagged = |&run: &u64| {
            let mut random = ChaCha8Rng::seed_from_u64(run);
            let month = |at| {
                let rate = rate(at) * (1.0 + wobble * (random.random::<f64>() - random.random::<f64>()));
                let count = (0..inspections).filter(|_| random.random_bool(rate)).count() as f64;
                Observed { count, exposure: if bounded { inspections as f64 } else { 30.0 } }
            };
            rises(&(0..months).map(month).collect_vec(), bounded).iter().any(|at| watched.contains(at))
        };
        let share = (0..RUNS).filter(is_flagged).count() as f64 / RUNS as f64;
        println!(
            "{months} months of {inspections} at {:.2}, wobble {wobble}, rates {bounded}: {share}",
            rate(months - 1)
        );
        share
    }

    #[test]
    fn flat_noise_is_flagged_in_under_one_run_in_twenty() {
        for (months, inspections, bounded, wobble, rate) in [
            (12, 200, true, 0.0, 0.2),
            (24, 100, true, 0.0, 0.8),
            (36, 20, true, 0.0, 0.1),
            (24, 200, false, 0.0, 0.05),
            (24, 200, true, 0.6, 0.3),
        ] {
            assert!(flagged(months, inspections, bounded, wobble, |_| rate, 0..months) < 0.05);
        }
    }

    #[test]
    fn a_planted_rise_is_flagged() {
        assert!(flagged(24, 200, true, 0.0, |month| if month == 23 { 0.4 } else { 0.2 }, 23..24) > 0.95);
        assert!(flagged(24, 200, true, 0.0, |month| if month >= 21 { 0.3 } else { 0.2 }, 21..24) > 0.9);
    }

    #[test]
    fn short_and_degenerate_series_are_quiet() {
        let series = |counts: &[f64]| counts.iter().map(|&count| Observed { count, exposure: 50.0 }).collect_vec();
        for counts in [&[][..], &[1.0, 40.0], &[0.0; 8], &[50.0; 8], &[30.0, 30.0, 30.0, 2.0]] {
            assert!(rises(&series(counts), true).is_empty(), "{counts:?}");
        }
        assert_eq!(rises(&series(&[0.0, 0.0, 0.0, 20.0]), true), [3]);
    }
}
