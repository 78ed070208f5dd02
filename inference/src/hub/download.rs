//! One encoder's files over HTTP: tried again, resumed where they broke off, and checked against their SHA-256.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::thread;
use std::time::Duration;

use tailboard_text::Progress;
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, Timeout};

use super::checksums::sha256;
use super::pins::Pin;
use super::setting;
use crate::{Error, Result};

const HUGGING_FACE: &str = "https://huggingface.co";
const MAIN: &str = "main";

/// Failures in a row that brought the file no further, after which a download is given up.
const MAX_FAILURES: u32 = 5;
/// Copies that arrived whole and wrong. After the second, the fault is the server's and not the line's.
const MAX_WRONG_COPIES: u32 = 2;
const MAX_REDIRECTS: usize = 10;
const CONNECT_TIME: Duration = Duration::from_secs(15);

/// A model hub, and how patient to be with it.
#[derive(Clone)]
pub struct Hub {
    pub address: String,
    /// Sent to Hugging Face over HTTPS, and to no mirror or host that it redirects to.
    pub token: Option<String>,
    /// A transfer that is silent for this long has broken off.
    pub stall: Duration,
    /// The wait before a second try. It doubles with each further failure.
    pub pause: Duration,
}

impl Hub {
    /// The hub at `HF_ENDPOINT`, or Hugging Face, with `HF_TOKEN` and `HF_HUB_DOWNLOAD_TIMEOUT`.
    pub fn from_environment() -> Self {
        let seconds = setting("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse::<u32>().ok());
        Self {
            address: setting("HF_ENDPOINT").unwrap_or_else(|| HUGGING_FACE.into()),
            token: setting("HF_TOKEN"),
            stall: Duration::from_secs(seconds.filter(|&seconds| seconds > 0).unwrap_or(60).into()),
            pause: Duration::from_millis(250),
        }
    }

    fn token_for(&self, url: &str) -> Option<&str> {
        self.token.as_deref().filter(|_| url.strip_prefix(HUGGING_FACE).is_some_and(|path| path.starts_with('/')))
    }
}

/// How one try at a file failed.
enum Failure {
    /// The server has no such file.
    Absent,
    /// Another try may do better.
    Passing(String),
    /// The file arrived whole, and is not the one that was promised.
    Wrong(String),
    Final(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Final(error)
    }
}

/// The download of one encoder.
pub(super) struct Download<'a> {
    hub: &'a Hub,
    agent: Agent,
    name: &'a str,
    /// The pinned commit, or else the one that `main` was at the first answer, so that the files belong together.
    commit: Option<String>,
    /// Until the hub has answered, a host that cannot be reached means a machine without a network.
    answered: bool,
    progress: &'a dyn Progress,
}

/// One file on its way.
struct Transfer<'a> {
    file: &'a str,
    path: &'a Path,
    /// From the pin, or else as the hub states it for a large file.
    sha256: Option<String>,
    /// Whether the file begins with bytes of an earlier run, which may be of another revision.
    inherited: bool,
}

impl Transfer<'_> {
    fn bytes(&self) -> u64 {
        self.path.metadata().map_or(0, |metadata| metadata.len())
    }

    fn start_again(&mut self) -> Result<()> {
        self.inherited = false;
        File::create(self.path).map(drop).map_err(Error::at(self.path))
    }
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn is_hexadecimal(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The address that a redirect from `url` leads to.
fn redirected(url: &str, location: &str) -> String {
    let host = url.find("://").map_or(0, |scheme| scheme + 3);
    match location.strip_prefix("//") {
        _ if location.starts_with("http://") || location.starts_with("https://") => location.to_owned(),
        Some(elsewhere) => format!("{}{elsewhere}", &url[..host]),
        None if location.starts_with('/') => {
            format!("{}{location}", &url[..url[host..].find('/').map_or(url.len(), |path| host + path)])
        }
        None => format!("{}/{location}", url.rsplit_once('/').map_or(url, |(folder, _)| folder)),
    }
}

impl<'a> Download<'a> {
    pub fn new(hub: &'a Hub, name: &'a str, progress: &'a dyn Progress) -> Self {
        let agent = Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .timeout_resolve(Some(CONNECT_TIME))
            .timeout_connect(Some(CONNECT_TIME))
            .timeout_per_read(Some(hub.stall))
            .http_status_as_error(false)
            // The digest is in the redirect itself, and a range counts the bytes as they are sent.
            .max_redirects(0)
            .accept_encoding("identity")
            .build()
            .into();
        Self { hub, agent, name, commit: Pin::of(name).map(|pin| pin.commit.to_owned()), answered: false, progress }
    }

    /// Completes the file at `path`. Returns whether the hub has it.
    pub fn file(&mut self, file: &str, path: &Path) -> Result<bool> {
        let sha256 = Pin::of(self.name).and_then(|pin| pin.file(file)).map(|pinned| pinned.sha256.to_owned());
        let mut transfer = Transfer { file, path, sha256, inherited: path.exists() };
        let (mut failures, mut wrong_copies, mut furthest) = (0, 0, transfer.bytes());
        loop {
            let reason = match self.attempt(&mut transfer) {
                Ok(()) => return Ok(true),
                Err(Failure::Absent) => return Ok(false),
                Err(Failure::Final(error)) => return Err(error),
                Err(Failure::Passing(reason)) => {
                    failures = if transfer.bytes() > furthest { 1 } else { failures + 1 };
                    furthest = furthest.max(transfer.bytes());
                    reason
                }
                Err(Failure::Wrong(reason)) => {
                    transfer.start_again()?;
                    (wrong_copies, furthest) = (wrong_copies + 1, 0);
                    reason
                }
            };
            if failures == MAX_FAILURES || wrong_copies == MAX_WRONG_COPIES {
                return Err(self.given_up(file, &reason));
            }
            self.progress.note(&format!("{file}: {reason}; trying again"));
            thread::sleep(self.hub.pause * (1 << failures.saturating_sub(1)));
        }
    }

    fn given_up(&self, file: &str, reason: &str) -> Error {
        Error::EncoderMissing { name: self.name.into(), reason: format!("the download of {file} failed ({reason})") }
    }

    fn attempt(&mut self, transfer: &mut Transfer<'_>) -> Result<(), Failure> {
        if self.progress.cancelled() {
            return Err(Error::Cancelled.into());
        }
        let revision = self.commit.clone().unwrap_or_else(|| MAIN.into());
        let mut response = self.request(&revision, transfer)?;
        // A mirror that is only a folder of files knows no commits.
        if response.status() == 404 && revision != MAIN {
            response = self.request(MAIN, transfer)?;
        }
        let offset = transfer.bytes();
        let continues =
            header(&response, "content-range").is_some_and(|it| it.starts_with(&format!("bytes {offset}-")));
        let is_provable = transfer.sha256.is_some();
        match response.status().as_u16() {
            200 if header(&response, "content-type").is_some_and(|it| it.starts_with("text/html")) => {
                return Err(Failure::Wrong("a web page came in its place, as from a proxy".into()));
            }
            200 => {
                transfer.start_again()?;
                self.receive(response, transfer)?;
            }
            206 if continues && (is_provable || !transfer.inherited) => self.receive(response, transfer)?,
            // Nothing is left to send.
            416 if is_provable => {}
            206 | 416 if offset > 0 => {
                transfer.start_again()?;
                return self.attempt(transfer);
            }
            404 => return Err(Failure::Absent),
            status @ (408 | 429 | 500..) => return Err(Failure::Passing(format!("HTTP status {status}"))),
            status => return Err(self.given_up(transfer.file, &format!("HTTP status {status}")).into()),
        }
        match &transfer.sha256 {
            Some(expected) if sha256(transfer.path).map_err(Error::at(transfer.path))? != *expected => {
                Err(Failure::Wrong(format!("its SHA-256 is not {expected}")))
            }
            _ => Ok(()),
        }
    }

    /// Asks for the rest of a file, and follows redirects to the answer.
    fn request(&mut self, revision: &str, transfer: &mut Transfer<'_>) -> Result<Response<Body>, Failure> {
        let address = self.hub.address.trim_end_matches('/');
        let mut url = format!("{address}/{}/resolve/{revision}/{}", self.name, transfer.file);
        for _ in 0..MAX_REDIRECTS {
            let mut request = self.agent.get(&url);
            if let Some(token) = self.hub.token_for(&url) {
                request = request.header("Authorization", format!("Bearer {token}"));
            }
            if transfer.bytes() > 0 {
                request = request.header("Range", format!("bytes={}-", transfer.bytes()));
            }
            let response = request.call().map_err(|error| self.unanswered(transfer.file, &error))?;
            self.answered = true;
            self.learn(&response, transfer);
            match header(&response, "location").filter(|_| response.status().is_redirection()) {
                Some(location) => url = redirected(&url, location),
                None => return Ok(response),
            }
        }
        Err(self.given_up(transfer.file, "too many redirects").into())
    }

    fn unanswered(&self, file: &str, error: &ureq::Error) -> Failure {
        use ureq::Error::{BadUri, HostNotFound, Http, Timeout as TimedOut};
        match error {
            BadUri(_) | Http(_) => self.given_up(file, &error.to_string()).into(),
            HostNotFound | TimedOut(Timeout::Resolve | Timeout::Connect) if !self.answered => {
                self.given_up(file, &error.to_string()).into()
            }
            _ => Failure::Passing(error.to_string()),
        }
    }

    /// Takes the commit and the digest from an answer of the hub itself. The tags of the storage behind it are no digests.
    fn learn(&mut self, response: &Response<Body>, transfer: &mut Transfer<'_>) {
        let commit = header(response, "x-repo-commit").filter(|commit| is_hexadecimal(commit, 40));
        let own_tag = header(response, "etag").filter(|_| commit.is_some() && response.status().is_success());
        let tag = header(response, "x-linked-etag").or(own_tag).unwrap_or_default();
        let tag = tag.trim_start_matches("W/").trim_matches('"');
        if transfer.sha256.is_none() && is_hexadecimal(tag, 64) {
            transfer.sha256 = Some(tag.to_ascii_lowercase());
        }
        self.commit = self.commit.take().or(commit.map(String::from));
    }

    /// Appends an answer's body to the file.
    fn receive(&self, response: Response<Body>, transfer: &Transfer<'_>) -> Result<(), Failure> {
        let (path, offset) = (transfer.path, transfer.bytes());
        let total = response.body().content_length().map_or(0, |rest| offset.saturating_add(rest));
        self.progress.stage(&format!("Fetching {}: {}", self.name, transfer.file), total);
        self.progress.advance(offset);
        let mut file = fs::OpenOptions::new().create(true).append(true).open(path).map_err(Error::at(path))?;
        let (mut body, mut buffer) = (response.into_body().into_reader(), vec![0; 1 << 20]);
        while !self.progress.cancelled() {
            let read = body.read(&mut buffer);
            let read = read.map_err(|error| Failure::Passing(format!("the transfer broke off: {error}")))?;
            if read == 0 {
                return Ok(file.sync_all().map_err(Error::at(path))?);
            }
            file.write_all(&buffer[..read]).map_err(Error::at(path))?;
            self.progress.advance(read as u64);
        }
        Err(Error::Cancelled.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_token_is_for_hugging_face_over_https_alone() {
        let hub = Hub { token: Some("secret".into()), ..Hub::from_environment() };
        assert_eq!(hub.token_for("https://huggingface.co/a/resolve/main/config.json"), Some("secret"));
        for url in [
            "http://huggingface.co/a",
            "https://huggingface.co.example/a",
            "https://huggingface.co@mirror.example/a",
            "https://mirror.example/https://huggingface.co/a",
        ] {
            assert_eq!(hub.token_for(url), None, "{url}");
        }
    }

    #[test]
    fn a_redirect_may_be_relative() {
        for (location, url) in [
            ("http://b.example/x", "http://b.example/x"),
            ("//b.example/x", "https://b.example/x"),
            ("/x?to=https://c", "https://a.example/x?to=https://c"),
            ("x", "https://a.example/one/x"),
        ] {
            assert_eq!(redirected("https://a.example/one/two", location), url);
        }
    }
}
