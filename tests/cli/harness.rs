use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;

/// The tiny encoder, the model cache and one demo, shared by a run's tests.
static SHARED: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cli");
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }
    fs::create_dir_all(folder.join("encoder")).unwrap();
    tailboard_inference::testing::write_tiny_encoder(&folder.join("encoder"));
    folder
});

/// A workspace, and the binary pointed at it.
pub struct Tailboard {
    pub workspace: PathBuf,
    scratch: TempDir,
}

/// A running `serve`, killed when this is dropped.
pub struct Serving {
    pub url: String,
    child: Child,
}

impl Tailboard {
    /// With nothing in the workspace's folder yet. Its name is Chinese, as users' folders are.
    pub fn bare() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        Self { workspace: scratch.path().join("安监 工作区"), scratch }
    }

    pub fn initialised() -> Self {
        let tailboard = Self::bare();
        tailboard.json(&["init"]);
        tailboard
    }

    /// A copy of the demo, which is made once.
    pub fn demo() -> Self {
        static BACKUP: LazyLock<String> = LazyLock::new(|| {
            let (first, backup) = (Tailboard::bare(), SHARED.join("demo.backup").display().to_string());
            first.json(&["demo", "--no-serve"]);
            first.json(&["backup", &backup]);
            backup
        });
        let tailboard = Self::bare();
        tailboard.json(&["restore", &BACKUP]);
        tailboard
    }

    /// Writes a file beside the workspace and gives its path.
    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.scratch.path().join(name);
        fs::write(&path, content).unwrap();
        path.display().to_string()
    }

    /// The folder of the tiny encoder.
    pub fn encoder() -> String {
        SHARED.join("encoder").display().to_string()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tailboard"));
        command.arg("-w").arg(&self.workspace).args(args).current_dir(self.scratch.path());
        command.env("TAILBOARD_ENCODER", Self::encoder()).env("TAILBOARD_CACHE", SHARED.join("cache"));
        command.env("HF_HUB_OFFLINE", "1");
        command
    }

    /// The standard output of a command that must succeed.
    pub fn text(&self, args: &[&str]) -> String {
        let output = self.command(args).output().unwrap();
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[&["--json"], args].concat())).unwrap()
    }

    /// The message of a command that must fail and print no result.
    pub fn error(&self, args: &[&str]) -> String {
        let output = self.command(args).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0), "{args:?}: {message}");
        message
    }

    pub fn serve(&self) -> Serving {
        let mut command = self.command(&["--json", "serve", "--port", "0", "--log", "off"]);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let url =
            serde_json::from_str::<Value>(&line).unwrap()["url"].as_str().unwrap().trim_end_matches('/').to_owned();
        Serving { url, child }
    }
}

impl Serving {
    /// Posts a body and reads the JSON answer.
    pub fn post(&self, path: &str, token: &str, content_type: &str, body: &str) -> Result<Value, ureq::Error> {
        let request =
            agent(true).post(format!("{}{path}", self.url)).header("authorization", format!("Bearer {token}"));
        let text = request.content_type(content_type).send(body)?.body_mut().read_to_string()?;
        Ok(serde_json::from_str(&text).unwrap())
    }

    /// Whatever a GET gives, a refusal included.
    pub fn get(&self, path: &str, token: &str) -> String {
        let request =
            agent(false).get(format!("{}{path}", self.url)).header("authorization", format!("Bearer {token}"));
        String::from_utf8_lossy(&request.call().unwrap().body_mut().read_to_vec().unwrap()).into_owned()
    }
}

fn agent(status_is_error: bool) -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).http_status_as_error(status_is_error).build().into()
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}
