//! The query page: SPARQL, Cypher and GraphQL, with the saved questions and a reference to the schema.

use actix_web::http::StatusCode;
use actix_web::web;
use askama::Template;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tailboard_ingest::export::to_csv;
use tailboard_safety::explore::{SchemaName, SchemaRole, schema_names};
use tailboard_safety::query::{self, Body, QueryLanguage, Questions, Request};
use tailboard_safety::{Reading, Result, explore};
use tailboard_text::message;

use super::picture::Picture;
use super::table::Table;
use super::ui::{Reply, Ui, download, filled, link, or_problem, page, workbook};
use crate::once::ChangedNothing;
use crate::{ApiError, Caller, graphql};

#[derive(Clone, Copy, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Dialect {
    #[default]
    Sparql,
    Cypher,
    GraphQl,
}

/// Each dialect's value in forms, its name, and a query to start from.
const DIALECTS: [(Dialect, &str, &str, &str); 3] = [
    (
        Dialect::Sparql,
        "sparql",
        "SPARQL",
        "SELECT ?accident ?title ?cause ?name WHERE {\n  ?accident a tb:Accident ; tb:title ?title ; tb:cause ?cause .\n  ?cause skos:prefLabel ?name FILTER (LANG(?name) = \"zh\")\n}\nLIMIT 20",
    ),
    (
        Dialect::Cypher,
        "cypher",
        "Cypher",
        "MATCH (a:Accident)-[:CAUSE]->(c:Cause)\nRETURN c AS cause, c.name AS name, count(a) AS accidents\nORDER BY accidents DESC\nLIMIT 20",
    ),
    (
        Dialect::GraphQl,
        "graphql",
        "GraphQL",
        "{\n  brief(job: {text: \"220kV母差保护更换\"}) {\n    grade { level reason }\n    watch { title basis control }\n  }\n}",
    ),
];

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum View {
    /// As a table. Only the Run button asks for it, and only that may run a mutation or an update.
    #[default]
    Run,
    Table,
    Graph,
    Json,
    Csv,
    Xlsx,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Editor {
    lang: Dialect,
    text: String,
    /// As a JSON object.
    parameters: String,
    /// The saved question to start from.
    saved: String,
    view: View,
}

struct Outcome {
    table: Table,
    picture: Option<Picture>,
    /// A GraphQL response in full, as its table shows only one list.
    json: Option<String>,
}

#[derive(Template)]
#[template(path = "console/query.html")]
struct QueryPage {
    ui: Ui,
    editor: Editor,
    /// Each saved question's address, title and language.
    saved: Vec<(String, String, &'static str)>,
    outcome: Option<Outcome>,
    problem: Option<String>,
}

impl Editor {
    fn dialect(&self) -> &'static str {
        DIALECTS[self.lang as usize].1
    }

    /// Whether running it may change the workspace.
    fn is_mutation(&self) -> bool {
        match self.lang {
            Dialect::Sparql => query::is_update(&self.text),
            Dialect::Cypher => false,
            Dialect::GraphQl => graphql::has_mutation(&self.text),
        }
    }

    fn parameters(&self) -> Result<Map<String, Value>, ApiError> {
        let json = filled(&self.parameters).unwrap_or_else(|| "{}".into());
        serde_json::from_str(&json).map_err(|error| {
            ApiError::invalid(message!("参数不是 JSON 对象：{error}", "the parameters are not a JSON object: {error}"))
        })
    }

    fn fill(mut self, reading: &Reading) -> Result<Self> {
        if let Some(name) = filled(&self.saved) {
            let questions = Questions::load(&reading.workspace)?;
            let question = questions.get(&name)?;
            if let Body::Query(language, text) = question.body() {
                self.lang = if language == QueryLanguage::Cypher { Dialect::Cypher } else { Dialect::Sparql };
                self.text = text.trim().to_owned();
                let parameters =
                    Some(question.example_parameters(reading)?).filter(|parameters| !parameters.is_empty());
                self.parameters = parameters.map(|parameters| Value::from(parameters).to_string()).unwrap_or_default();
            }
        }
        self.text = filled(&self.text).unwrap_or_else(|| DIALECTS[self.lang as usize].3.to_owned());
        Ok(self)
    }
}

fn saved(reading: &Reading) -> Result<Vec<(String, String, &'static str)>> {
    let entry = |question: &query::Question| {
        let (address, language) = match question.body() {
            Body::Query(QueryLanguage::Sparql, _) => (link("/query", [("saved", &question.name)]), "SPARQL"),
            Body::Query(QueryLanguage::Cypher, _) => (link("/query", [("saved", &question.name)]), "Cypher"),
            Body::UseCase(_) => (link("/ask", [("question", &question.name)]), ""),
        };
        (address, filled(question.title.get(reading.language)).unwrap_or_else(|| question.name.clone()), language)
    };
    let mut saved: Vec<_> = Questions::load(&reading.workspace)?.iter().map(entry).collect();
    saved.sort_by_key(|(.., language)| language.is_empty());
    Ok(saved)
}

async fn present(caller: &Caller, editor: Editor, outcome: Option<Outcome>, problem: Option<String>) -> Reply {
    page(&QueryPage { ui: Ui::new(caller, "/query"), editor, saved: caller.read(saved).await?, outcome, problem })
}

/// Fills the editor and runs nothing, since a link must never be able to run a GraphQL mutation.
pub(super) async fn show(caller: Caller, web::Query(editor): web::Query<Editor>) -> Reply {
    let given = editor.clone();
    let (filled, problem) = or_problem(caller.read(|reading| given.fill(reading)).await)?;
    present(&caller, filled.unwrap_or(editor), None, problem).await
}

/// A GraphQL error's message, after its place in the document if it has one.
fn placed(error: &async_graphql::ServerError) -> String {
    match error.locations.first() {
        Some(place) => format!("line {}, column {}: {}", place.line, place.column, error.message),
        None => error.message.clone(),
    }
}

/// Runs a SPARQL update, and gives the numbers of triples added and removed.
async fn update(caller: &Caller, editor: &Editor) -> Result<Value, ApiError> {
    // Left unbound, a `$name` would match everything.
    if !editor.parameters()?.is_empty() {
        return Err(ApiError::invalid(message!("更新不接受参数", "an update takes no parameters")));
    }
    let text = editor.text.clone();
    match caller.write(move |workspace, actor| query::update(workspace, actor, &text, None)).await {
        // As a refusal it would be an error page, without the text that was typed.
        Err(error) if error.status == StatusCode::FORBIDDEN => Err(ApiError::invalid(error.message)),
        written => Ok(serde_json::json!(written?)),
    }
}

/// The answer as a table and, where it is wanted, as JSON.
async fn answer(caller: &Caller, editor: &Editor) -> Result<(Table, Option<Value>), ApiError> {
    let (ui, parameters) = (Ui::new(caller, "/query"), editor.parameters()?);
    let language = match editor.lang {
        Dialect::Sparql if editor.is_mutation() => {
            return Ok((Table::of_json(&ui, &update(caller, editor).await?), None));
        }
        Dialect::Sparql => QueryLanguage::Sparql,
        Dialect::Cypher => QueryLanguage::Cypher,
        Dialect::GraphQl => {
            let variables = async_graphql::Variables::from_json(parameters.into());
            let response =
                graphql::execute(caller, async_graphql::Request::new(&editor.text).variables(variables)).await?;
            if response.is_err() {
                let messages: Vec<_> = response.errors.iter().map(placed).collect();
                return Err(ApiError::invalid(message!("查询无法运行：{}", "{}", messages.join("\n"))));
            }
            let json = serde_json::json!(response);
            return Ok((Table::of_json(&ui, &json["data"]), Some(json)));
        }
    };
    let (request, as_json) =
        (Request { parameters, ..Request::new(language, &editor.text) }, editor.view == View::Json);
    let run = move |reading: &Reading| {
        query::run(reading, &request)
            .map(|answer| (Table::of_answer(&ui, &answer), as_json.then(|| query::to_json(&answer))))
    };
    caller.read(run).await
}

pub(super) async fn run(caller: Caller, web::Form(editor): web::Form<Editor>) -> Reply {
    if !editor.is_mutation() {
        let mut response = respond(caller, editor).await?;
        response.extensions_mut().insert(ChangedNothing);
        return Ok(response);
    }
    if editor.view != View::Run {
        let problem =
            caller.language.pick("这是一项修改，只有“运行”才会执行它", "this is a change, which only Run executes");
        return present(&caller, editor, None, Some(problem.to_owned())).await;
    }
    respond(caller, editor).await
}

async fn respond(caller: Caller, editor: Editor) -> Reply {
    let (answer, problem) = or_problem(answer(&caller, &editor).await)?;
    let Some((table, json)) = answer else { return present(&caller, editor, None, problem).await };
    let json = json.map(|json| format!("{json:#}"));
    let picture = match editor.view {
        View::Csv => return download("results.csv", "text/csv; charset=utf-8", to_csv(&table.sheet())),
        View::Xlsx => return workbook("results.xlsx", &[table.sheet()]),
        View::Json => return download("results.json", "application/json", json.unwrap_or_default().into_bytes()),
        View::Run | View::Table => None,
        View::Graph => {
            let (ui, nodes) = (Ui::new(&caller, "/query"), table.nodes().map(str::to_owned).collect::<Vec<_>>());
            let graph =
                caller.read(move |reading| Ok(explore::among(reading, nodes.iter().map(String::as_str)))).await?;
            Some(Picture::new(&ui, &graph, &[], |node| Some(ui.node(&node.id))))
        }
    };
    present(&caller, editor, Some(Outcome { table, picture, json }), None).await
}

#[derive(Template)]
#[template(path = "console/schema.html")]
struct SchemaPage {
    ui: Ui,
    names: Vec<SchemaName>,
    /// Each GraphQL type's heading and definition.
    types: Vec<(String, String)>,
}

impl SchemaPage {
    fn groups(&self) -> [(&'static str, Vec<&SchemaName>); 3] {
        let groups = [
            (SchemaRole::Class, self.ui.t("类（节点标签）", "Classes (node labels)")),
            (SchemaRole::Relationship, self.ui.t("关系", "Relationships")),
            (SchemaRole::Property, self.ui.t("属性", "Properties")),
        ];
        groups.map(|(role, heading)| (heading, self.names.iter().filter(|name| name.role == role).collect()))
    }
}

pub(super) async fn schema(caller: Caller, web::Query(editor): web::Query<Editor>) -> Reply {
    let ui = Ui::new(&caller, "/query");
    if editor.lang != Dialect::GraphQl {
        return page(&SchemaPage { ui, names: caller.read(schema_names).await?, types: Vec::new() });
    }
    let defined = |definition: &str| {
        let heading = definition.lines().find(|line| line.ends_with(" {") && !line.starts_with(char::is_whitespace))?;
        Some((heading.trim_end_matches(" {").to_owned(), definition.trim().to_owned()))
    };
    let mut types: Vec<_> = graphql::sdl().split_inclusive("\n}\n").filter_map(defined).collect();
    types.sort_by_key(|(heading, _)| (heading != "type Query", heading != "type Mutation"));
    page(&SchemaPage { ui, names: Vec::new(), types })
}
