//! The counting operator's own interface, and the places where SPARQL here must be better than its engine's.

use oxrdf::{Literal, Triple, Variable};
use tailboard_kg::{Access, Answer, Column, Group, Limits, Query, Rows, View, lexical_form};

use crate::support::{BASE, Scratch, iri, parser, rows};

fn shown(view: &View, groups: Vec<Group>) -> Vec<String> {
    let cell = |id: &Option<_>| id.map_or("-", |id| lexical_form(view.term(id)).trim_start_matches(BASE));
    let mut lines: Vec<_> = groups
        .iter()
        .map(|it| format!("{} {}", it.key.iter().map(cell).collect::<Vec<_>>().join(" "), it.count))
        .collect();
    lines.sort();
    lines
}

#[test]
fn rows_are_filtered_joined_and_counted() {
    let scratch = Scratch::with(
        ":a :is :V ; :bureau '东' ; :tag :x, :y ; :n 1 . :b :is :V ; :bureau '东' ; :tag :x ; :n 2 .
         :c :is :V ; :n 3 ; :tag :y . :d :is :Job ; :bureau '西' . :m :of :a . :x :under :top",
    );
    let view = scratch.view();
    let mut all = Rows::with(&view, iri("is").as_ref(), &iri("V"));
    let bureau = all.join_optional(Column::SUBJECT, iri("bureau").as_ref());
    assert_eq!(shown(&view, all.count_by(&[bureau])), ["- 1", "东 2"]);

    let mut tagged = all.clone();
    let tag = tagged.join(Column::SUBJECT, iri("tag").as_ref());
    assert_eq!(shown(&view, tagged.count_by(&[bureau, tag])), ["- y 1", "东 x 2", "东 y 1"]);
    assert_eq!(shown(&view, tagged.count_distinct_by(&[bureau], Column::SUBJECT)), ["- 1", "东 2"]);
    tagged.having(tag, iri("under").as_ref(), &iri("top"));
    assert_eq!(tagged.len(), 2);

    let n = all.join(Column::SUBJECT, iri("n").as_ref());
    all.filter(n, |id| lexical_form(view.term(id)) != "2");
    let part = all.join_inverse(Column::SUBJECT, iri("of").as_ref());
    assert_eq!(shown(&view, all.count_by(&[part, n])), ["m 1 1"]);
    all.having(Column::SUBJECT, iri("unknown").as_ref(), &iri("V"));
    assert!(all.is_empty() && all.count_by(&[]).is_empty());
}

#[test]
fn more_keys_than_fit_in_a_number_still_group_apart() {
    let record = |record: usize| {
        (0..12).map(|key| format!(":r{record} :k{key} {} . ", record % 50 * (key + 1))).collect::<String>()
    };
    let scratch = Scratch::with(&(0..100).map(record).collect::<String>());
    let (patterns, keys): (String, String) =
        (0..12).map(|key| (format!("?r :k{key} ?v{key} . "), format!("?v{key} "))).unzip();
    assert_eq!(rows(&scratch.view(), &format!("SELECT (COUNT(*) AS ?n) {{ {patterns} }} GROUP BY {keys}")), ["2"; 50]);
}

#[test]
fn a_date_plus_a_duration_is_a_date_whatever_the_names() {
    let scratch = Scratch::with(":s :day '2026-01-31'^^xsd:date");
    for name in ["a", "b", "c", "d", "day", "when", "x1", "日期"] {
        let query = format!("SELECT (?{name} + 'P1D'^^xsd:dayTimeDuration AS ?next) {{ :s :day ?{name} }}");
        assert_eq!(rows(&scratch.view(), &query), ["2026-02-01"]);
    }
}

#[test]
fn mixed_literals_sort_by_type_and_then_by_value() {
    let numbers = (0..40).map(|number| format!("{number}, '{number}', ")).collect::<String>();
    let view = Scratch::with(&format!(":s :p {numbers} 2.5, -1e0, :iri, true, '2026-01-01'^^xsd:date")).view();
    for query in [
        "SELECT ?o { :s :p ?o } ORDER BY ?o",
        "SELECT ?o { { SELECT ?o { :s :p ?o } ORDER BY ?o LIMIT 99 } } ORDER BY ?o",
    ] {
        let sorted = rows(&view, query);
        assert_eq!(sorted[..7], ["iri", "-1e0", "0", "1", "2", "2.5", "3"]);
        assert_eq!(sorted[42..48], ["39", "true", "2026-01-01", "0", "1", "10"]);
    }
    let last = "SELECT ?o { ?s :p ?o { SELECT ?o { :s :p ?o FILTER(!isIRI(?o)) } ORDER BY ?o OFFSET 41 LIMIT 1 } }";
    assert_eq!(rows(&view, last), ["39"]);
}

#[test]
fn each_route_of_an_alternative_path_counts() {
    let view = Scratch::with(":a :p :b ; :q :b . :b :r :c").view();
    assert_eq!(rows(&view, "SELECT ?o { :a :p|:q ?o }"), ["b", "b"]);
    assert_eq!(rows(&view, "SELECT * { ?o ^((:p|:q)/:r|:q+) :a } ORDER BY ?o"), ["b", "c", "c"]);
    assert_eq!(rows(&view, "SELECT ?o { :a (:p|:q)+ ?o }"), ["b"]);
}

#[test]
fn expressions_over_blank_nodes_are_evaluated_in_columns_too() {
    let view = Scratch::with(":s :p [], [], :iri, 1").view();
    assert_eq!(
        rows(&view, "SELECT (COUNT(DISTINCT ?c) AS ?n) { :s :p ?o FILTER(isBlank(?o)) BIND(COALESCE(?o) AS ?c) }"),
        ["2"]
    );
}

#[test]
fn parameters_are_values_in_every_part_of_a_query() {
    let view = Scratch::with(r#":a :name '" } UNION { ?s ?p ?o' ; :n 1 . :b :name 'b' ; :n 2 . :c :n 3"#).view();
    let text = "SELECT ?s $name { { SELECT ?s { ?s :name $name } } ?s :n ?n FILTER(?n IN ($ns) && BOUND($name) && !BOUND($none)) }";
    let bound = |name: &str, numbers: &[i64]| {
        let mut query = Query::parse(text, parser()).unwrap();
        query.bind(&Variable::new_unchecked("name"), &[Literal::from(name).into()]).unwrap();
        query
            .bind(
                &Variable::new_unchecked("ns"),
                &numbers.iter().map(|&it| Literal::from(it).into()).collect::<Vec<_>>(),
            )
            .unwrap();
        let Answer::Solutions(solutions) = query.evaluate(&view, &Limits::default()).unwrap() else { panic!() };
        solutions
            .rows()
            .flatten()
            .flatten()
            .map(|term| lexical_form(term).trim_start_matches(BASE).to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(bound("\" } UNION { ?s ?p ?o", &[1, 2]), ["a", "\" } UNION { ?s ?p ?o"]);
    assert!(bound("b", &[1, 3]).is_empty() && bound("b", &[]).is_empty());
    let misused = Query::parse(text, parser()).unwrap().bind(&Variable::new_unchecked("name"), &[]).unwrap_err();
    assert!(misused.to_string().contains("$name is a list"));
}

#[test]
fn an_extended_view_adds_a_graph_and_leaves_the_store_as_it_was() {
    let scratch = Scratch::with(":a :p :b . GRAPH :hidden { :a :secret :b }");
    let view = scratch.view().narrowed(|graph| if graph.is_default_graph() { Access::Merged } else { Access::Hidden });
    let derived: Vec<_> = (0..500).map(|at| Triple::new(iri("a"), iri("derived"), iri(at))).collect();
    let extended = view.extended(iri("more").as_ref(), derived.iter().map(Triple::as_ref));
    let properties = |view: &View| view.properties().map(|id| view.term(id).into_owned()).collect::<Vec<_>>();
    assert_eq!((extended.len(), extended.graphs().count()), (501, 1));
    assert_eq!(properties(&extended), [iri("p").into(), iri("derived").into()]);
    assert_eq!(properties(&scratch.view()), [iri("p").into()]);
}
