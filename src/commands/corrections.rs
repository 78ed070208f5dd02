use tailboard_safety::grade::JobRequest;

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
}

impl Corrections {
    pub fn request(self, text: String) -> JobRequest {
        let Self { voltage, equipment, act, mode, task } = self;
        JobRequest { text, voltage, equipment, act, mode, task, trade: None }
    }
}
