//! Counters in Prometheus' text format.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use actix_web::HttpResponse;
use tailboard_safety::stats::stats;

use crate::app::lock;
use crate::{ApiError, Caller};

/// The upper bounds of the histogram's buckets, in seconds.
const BOUNDS: [f64; 10] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 30.0, f64::INFINITY];

#[derive(Default)]
struct Route {
    statuses: BTreeMap<u16, u64>,
    at_most: [u64; BOUNDS.len()],
    seconds: f64,
}

/// Requests by route. Routes are patterns, never paths, so no client can add a label.
#[derive(Default)]
pub(crate) struct Metrics(Mutex<BTreeMap<String, Route>>);

impl Metrics {
    pub fn count(&self, route: String, status: u16, time: Duration) {
        let mut routes = lock(&self.0);
        let route = routes.entry(route).or_default();
        *route.statuses.entry(status).or_default() += 1;
        route.seconds += time.as_secs_f64();
        for (count, bound) in route.at_most.iter_mut().zip(BOUNDS) {
            *count += u64::from(time.as_secs_f64() <= bound);
        }
    }

    fn lines(&self) -> Vec<String> {
        let mut totals = vec!["# TYPE tailboard_requests_total counter".to_owned()];
        let mut times = vec!["# TYPE tailboard_request_seconds histogram".to_owned()];
        for (name, route) in lock(&self.0).iter() {
            for (status, count) in &route.statuses {
                totals.push(format!("tailboard_requests_total{{route={name:?},status=\"{status}\"}} {count}"));
            }
            for (count, bound) in route.at_most.iter().zip(BOUNDS) {
                let bound = if bound.is_finite() { bound.to_string() } else { "+Inf".to_owned() };
                times.push(format!("tailboard_request_seconds_bucket{{route={name:?},le=\"{bound}\"}} {count}"));
            }
            times.push(format!("tailboard_request_seconds_sum{{route={name:?}}} {}", route.seconds));
            let count: u64 = route.statuses.values().sum();
            times.push(format!("tailboard_request_seconds_count{{route={name:?}}} {count}"));
        }
        [totals, times].concat()
    }
}

pub(crate) async fn show(caller: Caller) -> Result<HttpResponse, ApiError> {
    let state = &caller.state;
    let mut lines = state.metrics.lines();
    lines.push("# TYPE tailboard_queue gauge".to_owned());
    for lane in [&state.queries, &state.models, &state.writes, &state.sign_ins] {
        lines.push(format!("tailboard_queue{{of={:?}}} {}", lane.name, lane.load()));
    }
    let held = caller.read_in(&state.scrapes, |reading| Ok(stats(reading))).await?;
    for (name, value) in [
        ("running_tasks", state.tasks.running() as u64),
        ("records", (held.violations + held.jobs + held.accidents) as u64),
        ("triples", held.triples as u64),
        ("commit", held.commit),
    ] {
        lines.push(format!("# TYPE tailboard_{name} gauge\ntailboard_{name} {value}"));
    }
    Ok(HttpResponse::Ok().content_type("text/plain; version=0.0.4; charset=utf-8").body(lines.join("\n") + "\n"))
}
