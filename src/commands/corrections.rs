use tailboard_safety::grade::{Correction, JobRequest};

/// Corrections to how a job's text is read, shared by `grade` and `brief`.
#[derive(clap::Args)]
#[command(next_help_heading = "Corrections")]
pub struct Corrections {
    /// The voltage of the work, such as 220kV
    #[arg(long)]
    voltage: Option<String>,
    /// The equipment, by a name in the vocabulary
    #[arg(long, value_name = "TERM")]
    equipment: Option<String>,
    /// What is done to it, by a name in the vocabulary
    #[arg(long, value_name = "TERM")]
    act: Option<String>,
    /// 停电, 不停电, 带电 or 邻近带电
    #[arg(long)]
    mode: Option<String>,
    /// The task to correct, counted from 1
    #[arg(long, value_name = "N")]
    task: Option<usize>,
    /// Correct task N, as in 2:voltage=110kV,mode=停电; give it once for each task
    #[arg(long, value_name = "N:FACT=VALUE,…", value_parser = correction)]
    correct: Vec<Correction>,
    /// The trade that does the work, such as 变电检修, which helps to choose between rows
    #[arg(long)]
    trade: Option<String>,
}

impl Corrections {
    pub fn request(self, text: String) -> JobRequest {
        let Self { voltage, equipment, act, mode, task, correct: corrections, trade } = self;
        JobRequest { text, voltage, equipment, act, mode, task, corrections, trade, ..JobRequest::default() }
    }
}

pub fn correction(given: &str) -> Result<Correction, String> {
    let malformed =
        || "write it as 2:voltage=110kV,mode=停电; the facts are voltage, equipment, act and mode".to_owned();
    let (task, facts) = given.split_once([':', '：']).ok_or_else(malformed)?;
    let mut correction = Correction { task: task.trim().parse().map_err(|_| malformed())?, ..Correction::default() };
    for fact in facts.split([',', '，']) {
        let (name, value) = fact.split_once('=').ok_or_else(malformed)?;
        let field = match name.trim() {
            "voltage" => &mut correction.voltage,
            "equipment" => &mut correction.equipment,
            "act" => &mut correction.act,
            "mode" => &mut correction.mode,
            _ => return Err(malformed()),
        };
        *field = Some(value.trim().to_owned()).filter(|value| !value.is_empty());
    }
    Ok(correction)
}
