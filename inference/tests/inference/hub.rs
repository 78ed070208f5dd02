//! Downloads from a stand-in hub on loopback that refuses, stalls, cuts and corrupts.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use sha2::{Digest, Sha256};
use tailboard_inference::hub::{Hub, Origin, fetch};
use tailboard_inference::{Encoder, Error, default_encoder};
use tailboard_text::{Language, Silent};

use crate::tiny;

const NAME: &str = "acme/tiny";
const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const WEIGHTS: &str = "model.safetensors";
const TOKENIZER: &str = "tokenizer.json";

/// What the stand-in does with one request for a file.
#[derive(Clone, Copy)]
enum Fault {
    Status(u16),
    HangUp,
    /// Sends this many bytes and closes.
    Cut(usize),
    /// Sends this many bytes and falls silent.
    Stall(usize),
    /// Changes a byte that neither the file's header nor the encoder's identity covers.
    Corrupt,
    /// Sends the whole file where a range was asked for.
    NoRange,
    /// Answers with a proxy's page, under this media type.
    Page(&'static str),
}

/// Serves the tiny encoder under any name. Like the real hub, it states a commit and a digest in a redirect to storage.
struct StandIn {
    hub: Hub,
    /// The head of each request, in lower case.
    requests: Arc<Mutex<Vec<String>>>,
}

fn original(file: &str) -> Option<Vec<u8>> {
    fs::read(Path::new(tiny().name()).join(file)).ok()
}

fn corrupt(weights: &mut [u8]) {
    weights[weights.len() / 2] ^= 1;
}

fn send(stream: &mut TcpStream, status: u16, headers: &str, body: &[u8], sent: usize) {
    let head = format!("HTTP/1.1 {status} X\r\n{headers}Content-Length: {}\r\nConnection: close\r\n\r\n", body.len());
    // The client may have left.
    drop(stream.write_all(&[head.as_bytes(), &body[..sent.min(body.len())]].concat()));
}

fn serve_from_storage(mut stream: TcpStream, head: &str, mut body: Vec<u8>, fault: Option<Fault>) {
    let range = head.split_once("range: bytes=").filter(|_| !matches!(fault, Some(Fault::NoRange)));
    let from: usize = range.map_or(0, |(_, range)| range.split('-').next().unwrap().parse().unwrap());
    let mut sent = usize::MAX;
    match fault {
        Some(Fault::Status(status)) => return send(&mut stream, status, "", b"", 0),
        Some(Fault::HangUp) => return,
        Some(Fault::Page(kind)) => return send(&mut stream, 200, &format!("Content-Type: {kind}\r\n"), b"<p>No", sent),
        Some(Fault::Cut(bytes) | Fault::Stall(bytes)) => sent = bytes,
        Some(Fault::Corrupt) => corrupt(&mut body),
        Some(Fault::NoRange) | None => {}
    }
    let (size, tag) = (body.len(), format!("ETag: \"{}\"\r\n", "f".repeat(64)));
    match from {
        0 => send(&mut stream, 200, &tag, &body, sent),
        _ if from >= size => send(&mut stream, 416, "", b"", 0),
        _ => {
            let range = format!("Content-Range: bytes {from}-{}/{size}\r\n", size - 1);
            send(&mut stream, 206, &range, &body[from..], sent);
        }
    }
    if matches!(fault, Some(Fault::Stall(_))) {
        drop(stream.read(&mut [0]));
    }
}

impl StandIn {
    /// Requests for `faulty` meet these faults in turn, and are then served well.
    fn new(faulty: &'static str, faults: &[Fault]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let stall = Duration::from_secs(if faults.iter().any(|it| matches!(it, Fault::Stall(_))) { 1 } else { 60 });
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (seen, mut faults) = (requests.clone(), Vec::from(faults).into_iter());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let head = lines.collect::<Vec<_>>().join("\n").to_lowercase();
                seen.lock().unwrap().push(head.clone());
                let (folder, file) = head.split(' ').nth(1).unwrap().rsplit_once('/').unwrap();
                match original(file).filter(|_| !folder.contains("absent")) {
                    None => send(&mut stream, 404, "", b"", 0),
                    Some(body) if folder == "/storage" => {
                        serve_from_storage(stream, &head, body, (file == faulty).then(|| faults.next()).flatten());
                    }
                    Some(body) => {
                        let digest: String = Sha256::digest(&body).iter().map(|byte| format!("{byte:02x}")).collect();
                        // A small file's tag is git's, and no SHA-256.
                        let tag = if file == WEIGHTS { &digest } else { &digest[..40] };
                        let headers = format!(
                            "Location: /storage/{file}\r\nX-Repo-Commit: {COMMIT}\r\nX-Linked-ETag: \"{tag}\"\r\n"
                        );
                        send(&mut stream, 302, &headers, b"", 0);
                    }
                }
            }
        });
        Self { hub: Hub { address, token: Some("secret".into()), stall, pause: Duration::ZERO }, requests }
    }

    fn fetch(&self, name: &str, cache: &Path) -> Result<PathBuf, Error> {
        fetch(name, Origin::Hub(&self.hub), cache, &Silent)
    }

    fn saw(&self, words: &str) -> usize {
        self.requests.lock().unwrap().iter().filter(|head| head.contains(words)).count()
    }
}

#[track_caller]
fn assert_whole(folder: &Path) {
    for file in ["config.json", TOKENIZER, WEIGHTS] {
        assert!(fs::read(folder.join(file)).ok() == original(file), "{file} differs");
    }
}

#[test]
fn a_download_outlasts_passing_faults() {
    use Fault::*;
    let cases: [(_, &[Fault]); 6] = [
        (WEIGHTS, &[Status(503), Status(429), HangUp]),
        (WEIGHTS, &[Stall(1000)]),
        (WEIGHTS, &[Cut(1000), NoRange]),
        (WEIGHTS, &[Cut(1000), Corrupt]),
        (TOKENIZER, &[Cut(10), Cut(10)]),
        (TOKENIZER, &[Page("text/html; charset=utf-8")]),
    ];
    for (file, faults) in cases {
        let (stand_in, cache) = (StandIn::new(file, faults), tempfile::tempdir().unwrap());
        assert_whole(&stand_in.fetch(NAME, cache.path()).unwrap());
        assert!(stand_in.saw(&format!("/storage/{file}")) >= faults.len(), "every fault was met");
    }
}

#[test]
fn a_cut_download_goes_on_where_it_stopped_even_in_a_later_run() {
    let cache = tempfile::tempdir().unwrap();
    let failing = StandIn::new(WEIGHTS, &[[Fault::Cut(1000); 8], [Fault::Status(503); 8]].concat());
    let error = failing.fetch(NAME, cache.path()).unwrap_err();
    assert!(matches!(error, Error::EncoderMissing { .. }) && error.to_string().contains("503"), "{error}");
    assert!(!cache.path().join("encoders/acme--tiny").exists());

    let sound = StandIn::new(WEIGHTS, &[]);
    assert_whole(&sound.fetch(NAME, cache.path()).unwrap());
    assert_eq!((sound.saw("/storage/model"), sound.saw("range: bytes=8000-")), (1, 2));
    assert_eq!(cache.path().join("encoders").read_dir().unwrap().count(), 2, "the encoder and its lock");
}

#[test]
fn what_stays_wrong_is_refused_and_never_cached() {
    for (file, fault, reason) in [
        (WEIGHTS, Fault::Corrupt, "its SHA-256 is not"),
        (WEIGHTS, Fault::Status(403), "403"),
        (TOKENIZER, Fault::Page("text/html"), "a web page"),
        (TOKENIZER, Fault::Page("text/plain"), "tokenizer.json is damaged"),
    ] {
        let cache = tempfile::tempdir().unwrap();
        let error = StandIn::new(file, &[fault; 9]).fetch(NAME, cache.path()).unwrap_err().to_string();
        assert!(error.contains(reason) && !cache.path().join("encoders/acme--tiny").exists(), "{error}");
        assert_whole(&StandIn::new(file, &[]).fetch(NAME, cache.path()).unwrap());
    }
}

#[test]
fn files_come_from_one_commit_and_a_mirror_gets_no_token() {
    let (stand_in, cache) = (StandIn::new(WEIGHTS, &[]), tempfile::tempdir().unwrap());
    stand_in.fetch(NAME, cache.path()).unwrap();
    assert_eq!([stand_in.saw("/resolve/main/"), stand_in.saw(COMMIT), stand_in.saw("secret")], [1, 2, 0]);
}

#[test]
fn a_default_encoder_is_taken_only_as_pinned() {
    for language in [Language::Chinese, Language::English] {
        let (stand_in, cache) = (StandIn::new(WEIGHTS, &[]), tempfile::tempdir().unwrap());
        let error = stand_in.fetch(default_encoder(language), cache.path()).unwrap_err().to_string();
        assert!(error.contains("its SHA-256 is not") && stand_in.saw("/resolve/main/") == 0, "{error}");
    }
}

#[test]
fn a_missing_encoder_says_how_to_get_it() {
    let cache = tempfile::tempdir().unwrap();
    let error = StandIn::new(WEIGHTS, &[]).fetch("acme/absent", cache.path()).unwrap_err().to_string();
    assert!(error.contains("config.json was not found") && error.contains("model fetch acme/absent --from"), "{error}");
}

#[test]
fn a_folder_fills_the_cache_and_repairs_a_damaged_copy() {
    let (cache, origin) = (tempfile::tempdir().unwrap(), Origin::Folder(Path::new(tiny().name())));
    let folder = fetch(NAME, origin, cache.path(), &Silent).unwrap();
    let mut flipped = original(WEIGHTS).unwrap();
    corrupt(&mut flipped);
    for damaged in [flipped, b"damaged".into()] {
        fs::write(folder.join(WEIGHTS), damaged).unwrap();
        let elsewhere = tempfile::tempdir().unwrap();
        let carried = fetch(NAME, Origin::Folder(&folder), elsewhere.path(), &Silent).unwrap_err().to_string();
        assert!(carried.contains("model.safetensors is damaged"), "{carried}");
        assert_whole(&fetch(NAME, origin, cache.path(), &Silent).unwrap());
    }
    assert!(matches!(fetch("../tiny", origin, cache.path(), &Silent), Err(Error::Input(_))));
}

#[test]
fn a_copy_without_checksums_is_kept_if_it_loads() {
    let (stand_in, cache) = (StandIn::new(WEIGHTS, &[]), tempfile::tempdir().unwrap());
    let folder = fetch(NAME, Origin::Folder(Path::new(tiny().name())), cache.path(), &Silent).unwrap();
    fs::remove_file(folder.join("checksums.json")).unwrap();
    stand_in.fetch(NAME, cache.path()).unwrap();
    assert_eq!(stand_in.saw("get"), 0);

    fs::remove_file(folder.join("checksums.json")).unwrap();
    fs::write(folder.join(TOKENIZER), "<p>No").unwrap();
    assert_whole(&stand_in.fetch(NAME, cache.path()).unwrap());
}

#[test]
fn relative_position_embeddings_are_refused() {
    let cache = tempfile::tempdir().unwrap();
    let folder = fetch(NAME, Origin::Folder(Path::new(tiny().name())), cache.path(), &Silent).unwrap();
    let load = |kind: &str| {
        let mut config: serde_json::Value = serde_json::from_slice(&original("config.json").unwrap()).unwrap();
        config["position_embedding_type"] = kind.into();
        fs::write(folder.join("config.json"), config.to_string()).unwrap();
        Encoder::load(folder.to_str().unwrap(), 1, &Silent)
    };
    assert!(load("absolute").is_ok());
    assert!(load("relative_key_query").unwrap_err().to_string().contains("relative_key_query"));
}
