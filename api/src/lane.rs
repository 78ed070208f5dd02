//! Bounded queues of blocking work. Each kind of work has its own, so that none can hold up another.

use std::sync::Arc;

use actix_web::web;
use tailboard_text::messages;
use tokio::sync::Semaphore;

use crate::ApiError;

pub(crate) struct Lane {
    /// What waits here, in the plural.
    pub name: &'static str,
    threads: Arc<Semaphore>,
    places: Arc<Semaphore>,
    capacity: usize,
}

impl Lane {
    pub fn new(name: &'static str, threads: usize, waiting: usize) -> Self {
        let capacity = threads + waiting;
        Self { name, threads: Arc::new(Semaphore::new(threads)), places: Arc::new(Semaphore::new(capacity)), capacity }
    }

    /// Runs `work` on another thread in its turn, or refuses at once if the queue is full.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, ApiError> + Send + 'static,
    ) -> Result<T, ApiError> {
        let place = Arc::clone(&self.places).try_acquire_owned().map_err(|_| ApiError::busy(self.name))?;
        let thread = Arc::clone(&self.threads).acquire_owned().await.map_err(ApiError::internal)?;
        let language = messages::language();
        // The permits go with the work, which outlives this future if its client leaves.
        let held = move || {
            let _permits = (place, thread);
            messages::in_language(language, work)
        };
        web::block(held).await.map_err(ApiError::internal)?
    }

    /// Running and waiting.
    pub fn load(&self) -> usize {
        self.capacity - self.places.available_permits()
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;
    use std::sync::mpsc;

    use futures_util::FutureExt;

    use super::*;

    #[actix_web::test]
    async fn a_full_lane_refuses_at_once_and_recovers() {
        let lane = Lane::new("briefings", 1, 1);
        let (release, held) = mpsc::channel();
        let mut running = pin!(lane.run(move || Ok(held.recv().unwrap())));
        let mut abandoned = Box::pin(lane.run(|| Ok(2)));
        assert!((&mut running).now_or_never().is_none() && (&mut abandoned).now_or_never().is_none());
        assert_eq!(lane.run(|| Ok(3)).now_or_never().unwrap().unwrap_err().status, 503);

        drop(abandoned);
        assert_eq!(lane.load(), 1);
        release.send(1).unwrap();
        assert_eq!(running.await.unwrap(), 1);
        assert_eq!(lane.run::<()>(|| panic!("a fault in a use case")).await.unwrap_err().code, "INTERNAL");
        assert_eq!(lane.run(|| Ok(4)).await.unwrap(), 4);
    }
}
