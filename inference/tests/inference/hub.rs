use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};

use tailboard_inference::hub::{Origin, fetch};
use tailboard_inference::{Encoder, Error};
use tailboard_text::Silent;

use crate::tiny;

/// A hub on a port of its own that serves the tiny encoder as `acme/tiny`, at most `limit` bytes of each file.
fn mock_hub(limit: usize) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|l| !l.is_empty()).collect();
            let file = head[0].split(' ').nth(1).unwrap().strip_prefix("/acme/tiny/resolve/main/");
            let body = file.and_then(|file| fs::read(Path::new(tiny().name()).join(file)).ok());
            let (status, body) = body.map_or(("404 Not Found", Vec::new()), |body| ("200 OK", body));
            write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len()).unwrap();
            stream.write_all(&body[..body.len().min(limit)]).unwrap();
        }
    });
    address
}

fn identity(folder: PathBuf) -> String {
    Encoder::load(folder.to_str().unwrap(), 1, &Silent).unwrap().identity().to_owned()
}

#[test]
fn a_broken_download_leaves_nothing_and_the_next_one_succeeds() {
    let cache = tempfile::tempdir().unwrap();
    let error = fetch("acme/tiny", Origin::Hub(&mock_hub(1_000_000)), cache.path(), &Silent).unwrap_err();
    assert!(matches!(error, Error::EncoderMissing { .. }), "{error}");
    assert!(!cache.path().join("encoders/acme--tiny").exists());
    let folder = fetch("acme/tiny", Origin::Hub(&mock_hub(usize::MAX)), cache.path(), &Silent).unwrap();
    assert_eq!(identity(folder), tiny().identity());
}

#[test]
fn a_missing_encoder_says_how_to_get_it() {
    let cache = tempfile::tempdir().unwrap();
    let error = fetch("acme/other", Origin::Hub(&mock_hub(0)), cache.path(), &Silent).unwrap_err().to_string();
    assert!(error.contains("config.json was not found") && error.contains("model fetch acme/other --from"), "{error}");
}

#[test]
fn a_folder_fills_the_cache_and_repairs_a_damaged_copy() {
    let (cache, origin) = (tempfile::tempdir().unwrap(), Origin::Folder(Path::new(tiny().name())));
    let folder = fetch("acme/tiny", origin, cache.path(), &Silent).unwrap();
    fs::write(folder.join("model.safetensors"), "damaged").unwrap();
    assert_eq!(identity(fetch("acme/tiny", origin, cache.path(), &Silent).unwrap()), tiny().identity());
    assert!(matches!(fetch("../tiny", origin, cache.path(), &Silent), Err(Error::Input(_))));
}
