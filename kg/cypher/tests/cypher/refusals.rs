use crate::cypher;

#[test]
fn the_rest_is_refused_by_name_and_position() {
    let cases = [
        ("CREATE (n:Job)", "line 1, column 1: CREATE is not supported"),
        ("MATCH (n:作业)\n  SET n.site = '北' RETURN n", "line 2, column 3: SET is not supported"),
        ("MATCH (n:作业) DETACH DELETE n", "column 14: DETACH DELETE is not supported"),
        ("MERGE (n:Job) RETURN n", "MERGE is not supported"),
        ("CALL db.labels()", "CALL is not supported"),
        ("LOAD CSV FROM 'rows.csv' AS row RETURN row", "column 1: syntax error at `LOAD`"),
        ("MATCH (n:Job)", "must end with RETURN"),
        ("MATCH (n:Job RETURN n", "syntax error"),
        ("MATCH (n:Jobs) RETURN n", "column 10: there is no label Jobs"),
        ("MATCH (n)-[:ABOUTS]->() RETURN n", "there is no relationship type ABOUTS"),
        ("MATCH (n:Job) RETURN n.hour", "column 24: there is no property hour"),
        ("MATCH (n:Job) WITH n.site AS s RETURN n", "the variable n is not defined"),
        ("MATCH (n:Job) RETURN DISTINCT n.site ORDER BY n.hours", "the variable n is not defined"),
        ("MATCH (n:Job) RETURN n.hours + count(*)", "the variable n is not defined"),
        ("MATCH (n:Job) WHERE count(*) > 1 RETURN n", "count() can stand only"),
        ("MATCH (n:Job) RETURN n.tag", "tag is a list"),
        ("MATCH (n:Job) WHERE n.hours = '8' RETURN n", "an integer cannot be compared with a string"),
        ("MATCH (n:Job) WHERE n.day > '2026-2-1' RETURN n", "is not a date"),
        ("MATCH (n:Job) WHERE n.site = $missing RETURN n", "$missing has no value"),
        ("MATCH (n:Job) RETURN labels(n)", "the function labels()"),
        ("MATCH (n:Job) RETURN stDev(n.hours)", "the function stDev()"),
        ("MATCH (n:Job) RETURN n {.site}", "a map is not supported"),
        ("RETURN [x IN [1] | x]", "a list comprehension is not supported"),
        ("UNWIND range(1, 9999999999) AS n RETURN n", "more than 100000 items"),
        ("RETURN 2 ^ 3", "the operator ^ is not supported"),
        ("RETURN 'a' =~ '(?=a)a'", "look-around"),
        ("RETURN 1 LIMIT -1", "cannot be negative"),
        ("MATCH p = shortestPath((a)-[:NEXT*]->(b)) RETURN length(p)", "shortestPath() is not supported"),
        ("MATCH p = (a)-[:NEXT]->(b) RETURN p", "a path outside"),
        ("MATCH (a)-[r:NEXT]->(b) RETURN r.score", "no properties"),
        ("MATCH (a)-[:NEXT*]->(b) RETURN count(*)", "too long or circular to count"),
        ("MATCH (a)-[:NEXT*]->(b) WITH a RETURN DISTINCT a", "too long or circular to count"),
        ("MATCH (a)-[:NEXT*]-(b) RETURN DISTINCT b", "may be longer than 10"),
        ("MATCH (n:Job) RETURN COUNT { (n)-->() }", "a COUNT subquery is not supported"),
    ];
    let wrong: Vec<_> = cases
        .iter()
        .map(|it| (it, cypher(it.0)))
        .filter(|(it, found)| !found.as_ref().is_err_and(|error| error.contains(it.1)))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn deep_and_long_queries_are_answered_or_refused_on_a_small_stack() {
    let nested = |open: &str, close: &str, depth| format!("RETURN {}1{}", open.repeat(depth), close.repeat(depth));
    let thread = std::thread::Builder::new().stack_size(1 << 20).spawn(move || {
        for query in
            [nested("(", ")", 30), nested("abs(", ")", 30), nested("", " * 1", 400), nested("toInteger(", ")", 30)]
        {
            assert_eq!(cypher(&query).unwrap(), ["1"]);
        }
        assert_eq!(cypher(&format!("RETURN 1 IN [{}1]", "2, ".repeat(3000))).unwrap(), ["true"]);
        for query in
            [nested("(", ")", 10_000), nested("NOT ", "", 10_000), nested("", " + 1", 10_000), nested("[", "", 30)]
        {
            assert!(cypher(&query).is_err());
        }
        for pattern in ["-[:NEXT*1..10]-()".repeat(100), "--()".repeat(400)] {
            assert!(cypher(&format!("MATCH (){pattern} RETURN 1")).unwrap_err().contains("more than"));
        }
    });
    thread.unwrap().join().unwrap();
}
