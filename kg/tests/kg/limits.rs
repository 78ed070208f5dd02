//! Queries that must be refused, stopped or cut, each on a thread with a server's small stack.

use std::time::Duration;

use sparesults::QueryResultsFormat;
use tailboard_kg::{Answer, Format, Limits, QueryError, View};

use crate::support::{Scratch, answer, quads, update};

fn view() -> View {
    Scratch::with(&(0..200).map(|number| format!(":s{number} :p {number} . ")).collect::<String>()).view()
}

fn run(view: &View, text: &str, limits: Limits) -> Result<Answer, QueryError> {
    let thread = std::thread::Builder::new().stack_size(1 << 20);
    std::thread::scope(|scope| thread.spawn_scoped(scope, || answer(view, text, &limits)).unwrap().join().unwrap())
}

fn nest(open: &str, core: &str, close: &str, depth: usize) -> String {
    format!("{}{core}{}", open.repeat(depth), close.repeat(depth))
}

fn numbered(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

#[test]
fn endless_work_is_stopped_whether_or_not_it_reads_the_graph() {
    let (view, limits) = (view(), Limits { time: Duration::from_millis(30), ..Limits::default() });
    for pattern in [
        numbered(6, |at| format!("?s{at} ?p{at} ?o{at} . ")),
        numbered(30, |at| format!("VALUES ?v{at} {{ 1 2 3 }} ")),
        "{} UNION {} ".repeat(50),
        "VALUES () { () () () } ".repeat(30),
        "{ SELECT ?none { ?s ?p ?o } } ".repeat(6),
    ] {
        let outcome = run(&view, &format!("SELECT (SUM(1) AS ?n) {{ {pattern} }}"), limits);
        assert_eq!(outcome.unwrap_err(), QueryError::Timeout(limits.time), "{pattern}");
    }
}

#[test]
fn growth_is_stopped_at_the_memory_limit() {
    let (view, limits) = (view(), Limits { memory: 2 << 20, ..Limits::default() });
    let product = "?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l";
    for query in [
        format!("SELECT * {{ {product} }} ORDER BY ?c"),
        format!("SELECT * {{ {product} }} ORDER BY RAND() LIMIT 1"),
        format!("SELECT (COUNT(DISTINCT *) AS ?n) {{ {product} }}"),
        format!("SELECT (GROUP_CONCAT(STR(?a)) AS ?n) {{ {product} }}"),
        format!(
            "ASK {{ BIND('ab' AS ?v0) {} FILTER(STRLEN(?v50) = 0) }}",
            numbered(50, |at| format!("BIND(CONCAT(?v{at}, ?v{at}) AS ?v{})", at + 1))
        ),
        format!("ASK {{ FILTER({} = '') }}", nest("REPLACE(", "'a'", &format!(", 'a', '{}')", "a".repeat(200)), 6)),
    ] {
        assert_eq!(run(&view, &query, limits).unwrap_err(), QueryError::Memory(limits.memory), "{query}");
    }
    assert!(run(&view, "SELECT (SUM(?c) AS ?n) { ?a ?b ?c . ?d ?e ?f }", limits).is_ok(), "what streams takes no room");
}

#[test]
fn a_cut_result_says_so() {
    let view = view();
    for query in ["SELECT * { ?s ?p ?o }", "SELECT * { ?s ?p ?o } ORDER BY ?o", "CONSTRUCT WHERE { ?s ?p ?o }"] {
        let is_cut = |limits| run(&view, query, limits).unwrap().is_truncated();
        assert!(
            is_cut(Limits { rows: 199, ..Limits::default() })
                && is_cut(Limits { result_bytes: 999, ..Limits::default() })
        );
        assert!(!is_cut(Limits { rows: 200, ..Limits::default() }));
    }
    let cut = run(&view, "SELECT ?o { ?s ?p ?o }", Limits { rows: 0, ..Limits::default() }).unwrap();
    let json = cut.serialize(Format::Results(QueryResultsFormat::Json)).unwrap();
    assert_eq!(json, br#"{"head":{"vars":["o"]},"results":{"bindings":[]},"truncated":true}"#);
}

#[test]
fn text_too_deep_or_slow_to_parse_is_refused() {
    let view = view();
    let expressions = [
        nest("(", "1", ")", 100_000),
        nest("SUBSTR(", "'a'", ", 1)", 30),
        nest("replace (", "'a'", ", 'a', 'b')", 30),
        nest("!(", "true", ")", 40),
        nest("xsd:integer(", "error", ")", 40),
        nest("<http://example.org/f>(", "error", ")", 40),
        nest("!EXISTS { FILTER(", "true", ") }", 28),
        nest("(", "?a", " IN (1, 2, 3, 4))", 40),
        format!("({}1) IN ({}1)", "?a + ".repeat(500), "1, ".repeat(10_000)),
        "!".repeat(100_000) + "true",
        "1+".repeat(100_000) + "1",
        "?a-".repeat(100_000) + "1",
        "true||".repeat(100_000) + "true",
        format!("?a<'>'&&{}", nest("SUBSTR(", "'a'", ",1)", 30)),
        format!("?a<{}>1", nest("(", "1", ")", 100_000)),
    ];
    let patterns = [
        nest("{", "", "}", 100_000),
        format!("?s ?p {}", nest("[ ?p ", "1", "]", 100_000)),
        format!("?s :p{} ?o", "/:p".repeat(100_000)),
        "{} ".repeat(100_000),
        "FILTER(?a) ".repeat(50_000),
        numbered(30_000, |at| format!("BIND(1 AS ?v{at}) ")),
        "?s ?p ?o . ".repeat(50_000),
        numbered(81, |at| format!("OPTIONAL {{ ?s ?p ?o{at} }} ")),
        nest("?s ?p ?o OPTIONAL {", "", "}", 30),
        " ".repeat(2 << 20),
    ];
    for pattern in expressions.iter().map(|expression| format!("FILTER({expression})")).chain(patterns) {
        let outcome = run(&view, &format!("ASK {{ {pattern} }}"), Limits::default());
        assert!(matches!(outcome, Err(QueryError::TooLarge(_))), "{outcome:?} {}", &pattern[..60]);
    }
    assert!(matches!(
        run(&view, &format!("ASK {{ {} }}", "<< ".repeat(100_000)), Limits::default()),
        Err(QueryError::Unsupported(_))
    ));
}

#[test]
fn large_but_sensible_queries_are_answered() {
    let view = view();
    for pattern in [
        format!("?s :p ?o FILTER({}?o = 7)", numbered(900, |at| format!("?o = 1{at}000 || "))),
        format!("?s :p ?o FILTER({}0 > 0)", "?o + ".repeat(900)),
        format!("?s :p ?o FILTER(?o IN ({}7))", numbered(5000, |at| format!("1{at}000, "))),
        format!("VALUES (?s ?n) {{ {} }} ?s :p ?o", numbered(5000, |at| format!("(:s{at} -{at}) "))),
        format!("?s :p ?o {}", numbered(60, |at| format!("OPTIONAL {{ ?s :q{at} ?o{at} }} "))),
        numbered(80, |at| format!("?s :p ?o{at} . ")),
        numbered(150, |at| format!("{{ ?s :p {at} }} UNION ")) + "{}",
        nest("?s :p ?o OPTIONAL {", "", "}", 8),
        nest("{", "?s :p ?o", "}", 60),
        format!("FILTER({} = '(((b')", nest("REPLACE(", "'(((a'", ", 'a', 'b')", 10)),
        "?s :p ?o FILTER(?o<(2)&&?o>0) # ((((".to_owned() + &"(".repeat(99) + "\n",
    ] {
        let outcome = run(&view, &format!("ASK {{ {pattern} }}"), Limits::default());
        assert!(matches!(outcome, Ok(Answer::Boolean(true))), "{outcome:?} {}", &pattern[..40]);
    }
    let scratch = Scratch::new();
    update(&scratch.store, &numbered(2000, |at| format!("INSERT DATA {{ GRAPH :g {{ :s :p -{at} }} }};"))).unwrap();
    assert_eq!(quads(&scratch.store).len(), 2000);
}

#[test]
fn a_syntax_error_shows_its_place() {
    let message = |text| run(&view(), text, Limits::default()).unwrap_err().to_string();
    for (text, place) in [
        ("ASK {\n?值 :p “安全” }", "line 2, column 7: syntax error at `“安全” }`"),
        ("SELEC ?s { ?s ?p ?o }", "line 1, column 1: syntax error at `SELEC ?s { ?s ?p ?o`"),
        ("ASK { ?s ?p ?o FILTR(?o) }\nLIMIT 1 # and so on", "line 1, column 16: syntax error at `FILTR(?o) }`"),
        ("ASK {\r\n FILTER(?o~1) }\r\nLIMIT 1 # and so on", "line 2, column 11: syntax error at `~1) }`"),
        ("ASK { ?s ?p ?o", "line 1, column 15: syntax error at the end"),
    ] {
        assert_eq!(message(text), place);
    }
    assert!(message("ASK { ?s unknown:p ?o }").ends_with("Prefix not found"));
}

#[test]
fn nothing_reaches_the_network() {
    for query in ["ASK { SERVICE :remote {} }", "ASK { FILTER EXISTS { SERVICE SILENT ?where {} } }"] {
        assert!(run(&view(), query, Limits::default()).unwrap_err().to_string().contains("SERVICE is refused"));
    }
    for text in ["LOAD :remote", "INSERT { ?s ?p ?o } WHERE { SERVICE :remote { ?s ?p ?o } }"] {
        assert!(update(&Scratch::new().store, text).unwrap_err().to_string().contains("is refused"));
    }
}
