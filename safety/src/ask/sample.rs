//! The workspaces that tests ask about: the demo, and a synthetic ledger.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use jiff::civil::Date;
use tailboard_ingest::Source;
use tailboard_text::Silent;

use crate::import::{ImportOptions, import_records};
use crate::records::RecordKind;
use crate::testing::{TestWorkspace, admin};
use crate::{Assets, Options, demo};

/// The day on which the demo's plan is next week's.
pub(super) const TODAY: Date = Date::constant(2027, 1, 1);

/// Ten violations, with columns that the program has no field for.
const LEDGER: &str = "\
日期,供电局,施工单位,班组,违章描述,违章性质,扣分,罚款（元）,天气,是否停工,整改期限,整改情况,检查人
2025-12-03,松风供电局,本单位,检修一班,未戴安全帽,一般违章,1,0,晴,否,2025/12/10,已闭环,王建国
2026-01-09,松风供电局,甲木电力工程有限公司,检修二班,高处作业未系安全带,Ⅰ类严重违章,12,2000,小雨,是,2026/1/16,已闭环,王建国
2026-03-20,竹溪供电局,甲木电力工程有限公司,检修一班,作业人员未佩戴安全帽,一般违章,1,200,晴,否,2026/3/27,已闭环,王建国
2026-05-11,竹溪供电局,乙禾建设有限公司,线路班,无票作业,Ⅱ类严重违章,8,1000,阴,是,2026/5/18,整改中,王建国
2026-06-02,松风供电局,乙禾建设有限公司,线路班,在油库旁吸烟,一般违章,2,200,大雨,否,2026/6/9,已闭环,王建国
2026-11-05,梅岭供电局,甲木电力工程有限公司,检修二班,工作负责人不在现场,Ⅲ类严重违章,4,500,晴,否,2026/11/12,未整改,王建国
2026-11-18,松风供电局,本单位,检修一班,安全帽下颏带松脱,一般违章,1,0,晴,否,2026/11/25,已闭环,王建国
2026-12-01,松风供电局,甲木电力工程有限公司,检修一班,夜间照明不足,一般违章,1,200,阴,否,2026/12/8,未整改,王建国
2026-12-15,竹溪供电局,本单位,线路班,未戴安全帽,一般违章,1,0,晴,否,2027/1/14,未整改,王建国
2026-12-30,松风供电局,乙禾建设有限公司,检修二班,无票作业,Ⅱ类严重违章,8,1000,小雨,是,2027/1/20,整改中,王建国
";

pub(super) fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The demo without models, its ledger cut to every `step`th row.
pub(super) fn demo(step: usize) -> TestWorkspace {
    let mut files = Vec::new();
    for folder in ["queries", "queries/words", "data/demo"] {
        for path in
            root().join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file())
        {
            let (name, text) = (path.file_name().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
            let text = if name == "violations.csv" { text.lines().step_by(step).join("\n") } else { text };
            files.push((format!("{folder}/{name}"), &*text.leak()));
        }
    }
    let mut test = TestWorkspace::empty();
    let options = Options { assets: Assets::from_iter(files), ..test.workspace.options().clone() };
    test.workspace = demo::prepare(&test.folder.path().join("demo"), options, &admin(), false, &Silent).unwrap();
    test
}

impl TestWorkspace {
    pub(crate) fn with_ledger() -> Self {
        Self::with_violations(LEDGER)
    }

    pub(super) fn with_violations(csv: &str) -> Self {
        let test = Self::empty();
        test.add_violations(csv);
        test
    }

    pub(super) fn add_violations(&self, csv: &str) {
        let (source, options) = (Source::new("ledger.csv", csv.into()).unwrap(), ImportOptions::default());
        import_records(&self.workspace, &admin(), RecordKind::Violation, &[source], &options, &Silent).unwrap();
    }
}
