//! Browser sessions: an encrypted cookie whose key lives only as long as the process.

use std::collections::HashMap;
use std::sync::Mutex;

use actix_session::storage::CookieSessionStore;
use actix_session::{Session, SessionMiddleware};
use actix_web::cookie::{Key, SameSite};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use tailboard_safety::accounts::{Credential, secret};

use crate::app::lock;
use crate::{ApiError, Clock};

/// A shift and its handover.
const LIFE: SignedDuration = SignedDuration::from_hours(14);
const ENTRY: &str = "signed_in";

#[derive(Deserialize, Serialize)]
pub(crate) struct SignedIn {
    pub credential: Credential,
    /// Also the session's identity.
    pub csrf: String,
    until: Timestamp,
}

pub(crate) struct Sessions {
    key: Key,
    clock: Clock,
    /// Sessions that were signed out before their time, so that a copy of the cookie is of no use.
    ended: Mutex<HashMap<String, Timestamp>>,
}

impl Sessions {
    pub fn new(clock: Clock) -> Self {
        Self { key: Key::generate(), clock, ended: Mutex::default() }
    }

    pub fn middleware(&self, cookie_name: String, secure: bool) -> SessionMiddleware<CookieSessionStore> {
        SessionMiddleware::builder(CookieSessionStore::default(), self.key.clone())
            .cookie_name(if secure { format!("__Host-{cookie_name}") } else { cookie_name })
            .cookie_secure(secure)
            .cookie_http_only(true)
            .cookie_same_site(SameSite::Lax)
            .build()
    }

    pub fn begin(&self, session: &Session, credential: Credential) -> Result<(), ApiError> {
        let signed_in = SignedIn { credential, csrf: secret(), until: self.clock.now() + LIFE };
        session.insert(ENTRY, signed_in).map_err(ApiError::internal)
    }

    pub fn current(&self, session: &Session) -> Option<SignedIn> {
        let signed_in: SignedIn = session.get(ENTRY).ok()??;
        (self.clock.now() < signed_in.until && !lock(&self.ended).contains_key(&signed_in.csrf)).then_some(signed_in)
    }

    pub fn end(&self, session: &Session) {
        if let Some(signed_in) = self.current(session) {
            let (mut ended, now) = (lock(&self.ended), self.clock.now());
            ended.retain(|_, until| now < *until);
            ended.insert(signed_in.csrf, signed_in.until);
        }
        session.purge();
    }
}
