//! The grades of stored jobs, kept until the rules or records change, so that a plan is graded once and not on every visit.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tailboard_text::{Progress, Silent};

use super::MAX_PLAN_ROWS;
use crate::grade::{Grade, JobRequest, grade_each};
use crate::{Error, Reading, Result};

/// Past this many grades in one language, the kept ones are dropped before more are added.
const KEPT: usize = 2 * MAX_PLAN_ROWS;

/// A job's grade, or why its text was refused.
type Grades = FxHashMap<JobRequest, Result<Arc<Grade>, String>>;

/// Grades jobs as of one reading.
pub(super) struct Assessor<'a> {
    pub reading: &'a Reading,
    kept: Arc<Mutex<Grades>>,
}

impl<'a> Assessor<'a> {
    pub fn new(reading: &'a Reading) -> Result<Self> {
        Ok(Self { reading, kept: reading.cached(reading.language.tag(), || Ok(Mutex::default()))? })
    }

    fn kept(&self) -> MutexGuard<'_, Grades> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Those of the requests that have yet to be graded.
    pub fn ungraded<'r>(&self, requests: impl IntoIterator<Item = &'r JobRequest>) -> Vec<&'r JobRequest> {
        let kept = self.kept();
        requests.into_iter().filter(|request| !kept.contains_key(*request)).unique().collect()
    }

    /// Grades many jobs at once, on all cores, so that [`Self::grade`] finds them done.
    pub fn prepare(&self, requests: &[&JobRequest], progress: &dyn Progress) -> Result<()> {
        if self.ungraded(requests.iter().copied()).is_empty() {
            return Ok(());
        }
        if self.kept().len() > KEPT {
            self.kept().clear();
        }
        let ungraded = self.ungraded(requests.iter().copied());
        let grades = grade_each(self.reading, &ungraded, progress)?;
        self.kept().extend(ungraded.into_iter().cloned().zip(grades.into_iter().map(|grade| grade.map(Arc::new))));
        Ok(())
    }

    pub fn grade(&self, request: &JobRequest) -> Result<Arc<Grade>> {
        // Another thread may drop the kept grades between the two steps.
        loop {
            if let Some(graded) = self.kept().get(request) {
                return graded.clone().map_err(Error::Invalid);
            }
            self.prepare(&[request], &Silent)?;
        }
    }
}
