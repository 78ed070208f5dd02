//! RTF and OpenDocument text, through LibreOffice where it is installed.

use std::io;
use std::process::{Child, Command, Stdio};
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
        start_group(command.stdout(Stdio::null())).ok()
    };
    let mut child = PROGRAMS
        .into_iter()
        .find_map(start)
        .ok_or_else(|| failed("its format needs LibreOffice, which is not installed"))?;
    if !finishes(&mut child, PATIENCE)? {
        return Err(failed("LibreOffice took too long to convert it"));
    }
    Source::open(folder.path().join("report.docx")).map_err(|_| failed("LibreOffice could not convert it"))
}

/// Starts a program in a process group of its own: `soffice` is only a launcher, and its child does the work.
fn start_group(command: &mut Command) -> io::Result<Child> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command.stdin(Stdio::null()).stderr(Stdio::null()).spawn()
}

/// Waits for a program. If it does not finish in time, it is ended with all that it started.
fn finishes(child: &mut Child, patience: Duration) -> io::Result<bool> {
    let started = Instant::now();
    while child.try_wait()?.is_none() {
        if started.elapsed() > patience {
            end_group(child)?;
            child.wait()?;
            return Ok(false);
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(true)
}

fn end_group(leader: &Child) -> io::Result<()> {
    let id = leader.id().to_string();
    let (program, arguments) = if cfg!(windows) {
        ("taskkill", ["/T", "/F", "/PID"].as_slice())
    } else {
        ("sh", ["-c", "kill -s KILL -- -$0"].as_slice())
    };
    Command::new(program).args(arguments).arg(id).output().map(drop)
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn a_timeout_ends_the_launcher_and_its_child() {
        let script = "(echo started; sleep 20; echo survived) & wait";
        let mut launcher = start_group(Command::new("sh").args(["-c", script]).stdout(Stdio::piped())).unwrap();
        let mut output = launcher.stdout.take().unwrap();
        output.read_exact(&mut [0; 8]).unwrap();
        assert!(!finishes(&mut launcher, Duration::ZERO).unwrap());
        assert_eq!(io::read_to_string(output).unwrap(), "");
    }
}
