use crate::READER;

#[test]
fn a_row_keeps_its_kinds_of_work_apart_from_its_exceptions() {
    let row = READER.row("110（66）kV及以上断路器更换；灭弧室解体，不打开柜门。避雷器及互感器除外（电缆试验另列）");
    assert_eq!(row.exceptions, ["避雷器", "互感器", "电缆试验"]);
    assert_eq!(row.kinds[0].words, "断路器更换");
    let lowest = row.kinds.iter().map(|kind| kind.voltages[0].min.unwrap().kilovolts());
    assert_eq!(lowest.collect::<Vec<_>>(), [66.0, 66.0]);
}

#[test]
fn only_what_a_cue_touches_is_denied() {
    let denied = |wording| READER.row(wording).denied.iter().map(|term| term.label.zh.clone()).collect::<Vec<_>>();
    assert_eq!(denied("不更换部件的清扫"), ["更换"]);
    assert_eq!(denied("不影响对外业务的升级"), [""; 0]);
}

#[test]
fn the_voltage_of_what_is_crossed_is_no_band() {
    let row = READER.row("10kV线路跨越110kV及以上线路放线");
    assert_eq!(row.kinds[0].voltages.iter().map(|band| band.exact().unwrap().kilovolts()).collect::<Vec<_>>(), [10.0]);
}
