//! Users' own files through the command line.

use std::fs;

use crate::harness::Tailboard;

#[test]
fn a_saved_mapping_reads_next_month_s_file() {
    let tailboard = Tailboard::initialised();
    let may = tailboard.file("五月.csv", "事项,定级,哪天\n母差保护更换,乙,05/06/2023\n=带电接火,丁,\n");
    let rejected = tailboard.file("退回.csv", "");
    let options =
        ["--map", "text=事项", "--map", "level=定级", "--map", "date=哪天", "--scale", "甲,乙,丙", "--no-models"];
    let import = [&["import", "jobs", &may][..], &options].concat();
    assert!(tailboard.error(&import).contains("--dates"));

    let report = tailboard
        .json(&[&import[..], &["--dates", "month-first", "--save-mapping", "月报", "--rejected", &rejected]].concat());
    assert_eq!((&report["added"], &report["rejected"][0]["row"]), (&1.into(), &3.into()));
    assert!(fs::read_to_string(&rejected).unwrap().contains(",'=带电接火,丁,"));

    let june = tailboard.file("六月.csv", "事项;定级;哪天\n母差保护更换;乙;2023年5月6日\n主变保护定检;丙;06/07/2023\n");
    let preview = tailboard.text(&["import", "jobs", &june, "--mapping", "月报", "--dry-run"]);
    assert!(preview.contains("2023-06-07") && preview.contains("1 added, 1 unchanged"), "{preview}");
    assert_eq!(tailboard.json(&["stats"])["jobs"], 1);
}
