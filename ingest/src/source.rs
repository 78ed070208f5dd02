//! A file's name and bytes, whether it came from disk or from an upload.

use std::fs;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use tailboard_text::message;
use zip::ZipArchive;

use crate::{Error, Problem, limits};

pub(crate) const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// Starts the binary Office formats, and any Office file that has a password.
pub(crate) const OLE_MAGIC: &[u8] = b"\xD0\xCF\x11\xE0";

pub(crate) type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// A user's file, within the size limit.
#[derive(Clone)]
pub struct Source {
    name: String,
    bytes: Vec<u8>,
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({} bytes)", self.name, self.bytes.len())
    }
}

impl Source {
    /// A file already in memory. The name is for messages and for its extension.
    pub fn new(name: impl Into<String>, bytes: Vec<u8>) -> Result<Self, Error> {
        let name = name.into();
        check_size(bytes.len() as u64).map_err(|problem| problem.of(&name))?;
        Ok(Self { name, bytes })
    }

    /// Reads a file from disk.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let read = || {
            let file = fs::File::open(path)?;
            check_size(file.metadata()?.len())?;
            let mut bytes = Vec::new();
            // A pipe has no length to check beforehand.
            file.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes)?;
            Ok::<_, Problem>(bytes)
        };
        Self::new(path.display().to_string(), read().map_err(|problem| problem.of(path.display()))?)
    }

    /// The name as the user gave it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name without its folders, which is all that may be stored: a path names people and machines.
    pub fn file_name(&self) -> &str {
        self.name.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    /// The content.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The extension, in lower case.
    pub fn extension(&self) -> String {
        extension(&self.name)
    }

    /// The content as text with `\n` line ends, in the encoding that its bytes suggest.
    pub fn text(&self) -> Result<String, Error> {
        self.decode().map_err(|problem| problem.of(&self.name))
    }

    pub(crate) fn decode(&self) -> Result<String, Problem> {
        Ok(self.decode_with_encoding()?.0)
    }

    /// The text, and its encoding's name unless that is one of Unicode's, which need no guess.
    pub(crate) fn decode_with_encoding(&self) -> Result<(String, Option<&'static str>), Problem> {
        // The detector is slow, and 256 KiB from the first non-ASCII byte tells it enough.
        let sample = &self.bytes[encoding_rs::Encoding::ascii_valid_up_to(&self.bytes).saturating_sub(2)..];
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&sample[..sample.len().min(1 << 18)], sample.len() <= 1 << 18);
        let (text, encoding, malformed) = detector.guess(None, Utf8Detection::Allow).decode(&self.bytes);
        if malformed || text.contains('\0') {
            let line = text.split(['\0', '\u{FFFD}']).next().unwrap_or_default().matches('\n').count() + 1;
            return Err(Problem::Unreadable(message!(
                "第 {line} 行含有零字节或不是有效的 {} 文本，请把文件另存为 UTF-8 文本",
                "line {line} holds a zero byte or is not valid {}; save the file again as UTF-8 text",
                encoding.name()
            )));
        }
        Ok((unix_line_ends(text.into_owned()), Some(encoding.name()).filter(|name| !name.starts_with("UTF"))))
    }

    /// Opens a zipped format, having checked what it unpacks to.
    pub(crate) fn archive(&self) -> Result<Archive<'_>, Problem> {
        let too_large = || Problem::TooLarge(message!("解压后 {} MB", "{} MB unpacked", limits::UNPACKED_BYTES >> 20));
        let mut archive = ZipArchive::new(Cursor::new(self.bytes())).map_err(Problem::damaged)?;
        if archive.decompressed_size().is_some_and(|size| size > limits::UNPACKED_BYTES.into()) {
            return Err(too_large());
        }
        // The declared sizes may be false.
        let mut left = limits::UNPACKED_BYTES;
        for index in 0..archive.len() {
            let part = archive.by_index(index).map_err(Problem::damaged)?;
            let size = io::copy(&mut part.take(left + 1), &mut io::sink()).map_err(Problem::damaged)?;
            left = left.checked_sub(size).ok_or_else(too_large)?;
        }
        Ok(archive)
    }
}

pub(crate) fn unix_line_ends(text: String) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

pub(crate) fn extension(name: impl AsRef<Path>) -> String {
    name.as_ref().extension().map(|extension| extension.to_string_lossy().to_lowercase()).unwrap_or_default()
}

fn check_size(bytes: u64) -> Result<(), Problem> {
    if bytes > limits::FILE_BYTES {
        return Err(Problem::TooLarge(message!("每个文件 {} MB", "{} MB a file", limits::FILE_BYTES >> 20)));
    }
    Ok(())
}

/// The files in a folder and the folders below it, by name, without hidden files and Office's lock files.
pub fn list_files(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let failed = |error| Problem::Io(error).of(folder.display());
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if name.starts_with('.') || name.starts_with("~$") || name == "thumbs.db" || name == "desktop.ini" {
            continue;
        }
        if entry.file_type().map_err(failed)?.is_dir() {
            files.extend(list_files(&entry.path())?);
        } else {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}
