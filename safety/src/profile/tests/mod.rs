mod factors;
mod figures;
mod graph;
mod reference;

use jiff::civil::{Date, date};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tailboard_ingest::Source;

use super::*;
use crate::import::ImportReport;
use crate::import::{ImportOptions, KnowledgeKind, import_knowledge};
use crate::records::{Identities, RecordKind, Row};
use crate::testing::{TestWorkspace, admin, row};

const UNITS: &str = "单位,别名,上级单位\n省公司,,\n甲供电局,甲局,省公司\n乙供电局,,省公司\n丙县供电局,丙县局,甲供电局\n丁电力工程公司,丁电力,\n";

/// An inspection; a clean one if `text` is empty.
fn inspection(bureau: &str, date: Date, text: &str, attributes: &[(&str, &str)]) -> Row {
    Row {
        bureau: Some(bureau.into()),
        date: Some(date),
        violated: Some(!text.is_empty()),
        attributes: attributes.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
        ..row(RecordKind::Violation, text)
    }
}

/// `violations` rows with a violation and `clean` without, in March 2026.
fn inspections(bureau: &str, violations: usize, clean: usize, attributes: &[(&str, &str)]) -> Vec<Row> {
    let text = |at| if at < violations { "未戴安全帽" } else { "" };
    (0..violations + clean).map(|at| inspection(bureau, date(2026, 3, 9), text(at), attributes)).collect()
}

fn reference(test: &TestWorkspace, what: KnowledgeKind, csv: &str) -> ImportReport {
    let source = Source::new("reference.csv", csv.as_bytes().to_vec()).unwrap();
    import_knowledge(&test.workspace, &admin(), what, &[source], &ImportOptions::default()).unwrap()
}

/// Two years of inspections with every kind of gap and a roster, and the rows imported.
fn varied() -> (TestWorkspace, Vec<Row>) {
    let test = TestWorkspace::empty();
    let identities = Identities::new(&test.read()).unwrap();
    let random = &mut ChaCha8Rng::seed_from_u64(7);
    let mut pick = |values: &[&str]| Some(values.choose(random).unwrap().to_string()).filter(|value| !value.is_empty());
    let rows = (0..500).map(|at: i16| {
        let text =
            pick(&["", "", "", "未戴安全帽", "1.未挂地线；2.未戴安全帽", "应急灯不亮", "未验电"]).unwrap_or_default();
        let violated = !text.is_empty();
        let attributes = [
            ("operating_unit", pick(&["本单位", "外单位", "外单位", ""])),
            ("work_category", pick(&["基建类", "运行类"])),
            ("区域 类型", pick(&["城区", "山区", "a/b"])),
            ("severity", pick(&["A类", "C类", "C类", ""]).filter(|_| violated)),
        ];
        Row {
            bureau: pick(&["甲供电局", "甲局", "乙供电局", "乙供电局", "丙县局", ""]),
            unit: pick(&["丁电力", "丁电力工程公司", "甲供电局", ""]),
            work: pick(&["10kV线路带电接火", "110kV线路带电接火", "10kV开关柜停电检修"]),
            date: (at % 50 > 0).then(|| date(2025 + at % 2, (at / 2 % 12 + 1) as i8, (at % 28 + 1) as i8)),
            violated: Some(violated),
            workers: violated
                .then(|| identities.pseudonym(&format!("G{}", at / 2 % (if at % 3 == 0 { 200 } else { 20 }))))
                .into_iter()
                .collect(),
            attributes: attributes.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect(),
            ..row(RecordKind::Violation, &text)
        }
    });
    let rows: Vec<Row> = rows.collect();
    test.import(rows.clone());
    reference(&test, KnowledgeKind::Units, UNITS);
    let staff = (0..190)
        .map(|at| format!("G{at},{},{}\n", [2000, 1970][at % 2], ["工作负责人", "无"][random.random_range(0..2)]));
    reference(&test, KnowledgeKind::Roster, &format!("工号,出生年份,资质\n{}", String::from_iter(staff)));
    (test, rows)
}

fn filter(json: serde_json::Value) -> ProfileFilter {
    serde_json::from_value(json).unwrap()
}

fn whole(test: &TestWorkspace) -> Profile {
    profile(&test.read(), &ProfileFilter::default()).unwrap()
}

type RateCounts = (usize, usize);

/// Each value with its violations, and its rate's two counts.
fn summary(distribution: &Distribution) -> Vec<(&str, usize, Option<RateCounts>)> {
    let shares = distribution.shares.iter();
    shares
        .map(|share| (share.label.as_str(), share.count, share.rate.map(|rate| (rate.count, rate.inspections))))
        .collect()
}
