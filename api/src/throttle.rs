//! Slows the guessing of passwords.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tailboard_text::fold;

use crate::app::lock;

const LONGEST_WAIT: Duration = Duration::from_secs(60);
const FORGOTTEN_AFTER: Duration = Duration::from_secs(15 * 60);

#[derive(Eq, Hash, PartialEq)]
enum Source {
    Name(String),
    Address(Option<IpAddr>),
}

/// Each source's failed attempts, and the time of its last.
#[derive(Default)]
pub(crate) struct Throttle(Mutex<HashMap<Source, (u32, Instant)>>);

/// With the attempts that each has free. A whole office may share one address.
fn sources(name: &str, address: Option<IpAddr>) -> [(Source, u32); 2] {
    [(Source::Name(fold(name.trim()).chars().take(64).collect()), 5), (Source::Address(address), 30)]
}

impl Throttle {
    /// Lets an attempt through, or says how long to wait. It counts as failed from now, so parallel ones gain nothing.
    pub fn attempt(&self, name: &str, address: Option<IpAddr>, now: Instant) -> Result<(), Duration> {
        let mut failures = lock(&self.0);
        failures.retain(|_, (_, last)| now.duration_since(*last) < FORGOTTEN_AFTER);
        let sources = sources(name, address);
        let waits = sources.iter().filter_map(|(source, free)| {
            let (count, last) = failures.get(source)?;
            let wait = Duration::from_secs(2 << count.checked_sub(*free)?.min(16)).min(LONGEST_WAIT);
            wait.checked_sub(now.duration_since(*last)).filter(|left| !left.is_zero())
        });
        if let Some(wait) = waits.max() {
            return Err(wait);
        }
        for (source, _) in sources {
            let (count, last) = failures.entry(source).or_insert((0, now));
            (*count, *last) = (*count + 1, now);
        }
        Ok(())
    }

    /// The attempt was right. An address keeps its other failures, or one known password would clear the way for more.
    pub fn succeeded(&self, name: &str, address: Option<IpAddr>) {
        let mut failures = lock(&self.0);
        let [(name, _), (address, _)] = sources(name, address);
        failures.remove(&name);
        failures.entry(address).and_modify(|(count, _)| *count = count.saturating_sub(1));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_up_to_a_minute_and_spare_other_names() {
        let (throttle, mut now) = (Throttle::default(), Instant::now());
        let mut waits = Vec::new();
        for _ in 0..12 {
            if let Err(wait) = throttle.attempt("Li", None, now) {
                waits.push(wait.as_secs());
                now += wait;
                throttle.attempt("li ", None, now).unwrap();
            }
        }
        assert_eq!(waits, [2, 4, 8, 16, 32, 60, 60]);
        assert!(throttle.attempt("wang", None, now).is_ok());
        assert!((0..30).any(|n| throttle.attempt(&n.to_string(), None, now).is_err()), "one address, many names");
    }
}
