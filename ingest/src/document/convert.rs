//! Older word-processor formats, through LibreOffice where it is installed.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use tailboard_text::message;

use crate::{Problem, Source};

const PATIENCE: Duration = Duration::from_secs(120);
/// Where LibreOffice is found: on the path, or where its Windows and macOS installers put it.
const PROGRAMS: [&str; 3] = [
    "soffice",
    r"C:\Program Files\LibreOffice\program\soffice.exe",
    "/Applications/LibreOffice.app/Contents/MacOS/soffice",
];

pub(super) fn to_docx(source: &Source) -> Result<Source, Problem> {
    let failed = |cause: &str| {
        Problem::Unreadable(message!(
            "无法转换这种格式（{cause}），请用 Word 或 WPS 打开后另存为 DOCX",
            "{cause}; open it in Word or WPS and save it as DOCX"
        ))
    };
    let folder = tempfile::tempdir()?;
    // The user's file name never reaches the command line. LibreOffice knows the format by its content.
    std::fs::write(folder.path().join("report.doc"), source.bytes())?;
    // A profile of its own, or an open LibreOffice window would take the job and ignore it.
    let profile = folder.path().join("profile").display().to_string().replace('\\', "/").replace(' ', "%20");
    let profile = format!("-env:UserInstallation=file:///{}", profile.trim_start_matches('/'));
    let start = |program| {
        let mut command = Command::new(program);
        command.args([&profile, "--headless", "--convert-to", "docx", "report.doc"]).current_dir(folder.path());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
    };
    let mut child = PROGRAMS
        .into_iter()
        .find_map(start)
        .ok_or_else(|| failed("its format needs LibreOffice, which is not installed"))?;
    let started = Instant::now();
    while child.try_wait()?.is_none() {
        if started.elapsed() > PATIENCE {
            child.kill()?;
            child.wait()?;
            return Err(failed("LibreOffice took too long to convert it"));
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    Source::open(folder.path().join("report.docx")).map_err(|_| failed("LibreOffice could not convert it"))
}
