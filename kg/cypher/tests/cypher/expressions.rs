use crate::check;

/// Values as the openCypher specification gives them.
#[test]
fn operators_and_functions() {
    let cases = [
        ("7 / 2, -7 / 2, 7.0 / 2, -7 % 3, 1 + 2 * 3, 10 - 2 - 3, 0x1F", "3 -3 3.5 -1 7 5 31"),
        ("'a' + 1 + 1.0, 1 + null, null = null, null IS NULL, 1 IS NOT NULL", "a11.0 - - true true"),
        ("true OR null, false AND null, true AND null, NOT null, true XOR true", "true false - - false"),
        ("1 < 2 < 3, 3 > 2 > 2, 1 = 1.0, 'a' <> 'b'", "true false true true"),
        ("1 IN [1, null], 2 IN [1, null], 2 IN [], 2 IN [1]", "true - false false"),
        ("null IN [], date() IN [], null IN [1], 1 IN null, 1 IN $none, size($none)", "false false - - - -"),
        ("1 / 0, 1.0 / 0, 0.0 / 0, 1 / -0.0, 1 % 0, 1.5 % 0, 0.0 / 2", "- - - - - - 0"),
        ("date(), datetime(), date() - duration('P1D')", "2026-03-02 2026-03-02T01:30:00+08:00 2026-03-01"),
        (
            "datetime('2026-01-01T08:00:00') < datetime('2026-01-01T01:00:00Z'), \
             datetime('2026-01-01T08:00') = datetime('2026-01-01T00:00Z'), datetime('2026-01-01')",
            "true true 2026-01-01T00:00:00+08:00",
        ),
        (
            "date(datetime('2026-01-01T01:00:00+08:00')) = date('2026-01-01'), datetime('2026-01-01' + 'T09:00:00')",
            "true 2026-01-01T09:00:00+08:00",
        ),
        ("'安全帽' STARTS WITH '安', '安全帽' ENDS WITH '安', '安全帽' CONTAINS '全'", "true false true"),
        (r"'10kV' =~ '\\d+', '10kV' =~ '(?i)\\d+KV', 'ab' =~ 'a|ab'", "false true true"),
        ("toUpper('kv'), toLower('CT'), trim(' a '), ltrim(' a'), rtrim('a '), size('𠮷野')", "KV ct a a a 2"),
        (
            "substring('安全帽', 1), substring('安全帽', 0, 2), left('安全帽', 1), right('安全帽', 2), right('a', 5)",
            "全帽 安全 安 全帽 a",
        ),
        ("replace('a.b', '.', '$0'), coalesce(null, 'x'), size([1, 2])", "a$0b x 2"),
        (
            "toInteger('42'), toInteger('3.9'), toInteger(-3.9), toInteger('x'), toFloat('2.5'), toFloat(1) / 4",
            "42 3 -3 - 2.5 0.25",
        ),
        ("toString(12), toString(2.0), toString(true), toBoolean('TRUE'), toBoolean('1')", "12 2.0 true true -"),
        (
            "abs(-2), ceil(1.2), floor(-1.2), round(2.5), round(-2.5), round(1.005, 2), round(-0.125, 2)",
            "2 2 -2 3 -2 1.01 -0.13",
        ),
        (
            "date('2026-01-31') + duration('P1M'), date('2026-03-05').day, date() > date('2020-01-01')",
            "2026-02-28 5 true",
        ),
        (
            "CASE 2 WHEN 1 THEN 'a' WHEN 2 THEN 'b' END, CASE WHEN null THEN 1 ELSE 2 END, CASE 1 WHEN 3 THEN 1 END",
            "b 2 -",
        ),
    ];
    let queries = cases.map(|(columns, _)| format!("RETURN {columns}"));
    check(queries.iter().zip(cases).map(|(query, (_, wanted))| (query.as_str(), vec![wanted.to_owned()])));
}

fn rows<const N: usize>(rows: [&str; N]) -> Vec<String> {
    rows.map(String::from).into()
}

#[test]
fn a_missing_list_is_null_and_not_empty() {
    check([
        ("MATCH (j:Job) WHERE NOT 'a' IN j.tag RETURN j", rows(["j2"])),
        ("MATCH (j:Job) RETURN j, 'a' IN j.tag, null IN j.tag", rows(["j1 true -", "j2 false -", "j3 - -", "j4 - -"])),
        ("MATCH (j:Job) WHERE NOT toString(j.cost) IN j.tag RETURN j", rows([])),
        ("MATCH (f:Fault) OPTIONAL MATCH (f)-[:NEXT]->(n) RETURN 'a' IN n.tag", rows(["-", "-"])),
        ("UNWIND null AS item RETURN item", rows([])),
    ]);
}

#[test]
fn stored_datetimes_without_a_zone_are_in_the_present_one() {
    check([
        ("MATCH (j:Job) WHERE j.began < datetime('2026-01-09T23:30:00Z') RETURN j", rows(["j1"])),
        ("MATCH (j:Job) WHERE j.began = datetime('2026-01-10T08:00:00') RETURN j", rows(["j2"])),
        ("MATCH (j:Job) WHERE j.began > datetime(j.day) RETURN j", rows(["j1"])),
        ("MATCH (j:Job) WHERE date(j.began) = date('2026-01-10') RETURN j ORDER BY j.began DESC", rows(["j2", "j1"])),
        ("MATCH (j:Job) RETURN min(j.began), max(j.began)", rows(["2026-01-10T07:00:00+08:00 2026-01-10T00:00:00Z"])),
    ]);
}
