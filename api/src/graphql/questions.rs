//! Plain and saved questions.

use async_graphql::{Context, Json, Object, Result};
use serde_json::{Map, Value};
use tailboard_safety::ask::{self, Asking, Reply, SavedQuestion};
use tailboard_text::Silent;

use super::call::Resolving;

#[derive(Default)]
pub(super) struct QuestionQueries;

#[Object]
impl QuestionQueries {
    /// Answers a question in Chinese or English, or a saved one by name. To decline is no error: see `declined`.
    async fn ask(
        &self,
        ctx: &Context<'_>,
        #[graphql(default)] text: String,
        #[graphql(desc = "A saved question's name, in place of `text`.")] question: Option<String>,
        #[graphql(desc = "An object with what the text leaves open, such as `job`.")] parameters: Option<
            Json<Map<String, Value>>,
        >,
        #[graphql(desc = "An earlier reply's `inquiry`: answered as it is, or followed up by `text`.")] inquiry: Option<
            Json<Value>,
        >,
    ) -> Result<Reply> {
        let asking = Asking { question, parameters: parameters.unwrap_or_default().0, ..Asking::new(text) };
        let asking = asking.with_inquiry(inquiry.map(|json| json.0))?;
        Ok(ask::ask(ctx.reading_for(100)?, &asking, &Silent)?)
    }

    /// The workspace's saved questions.
    async fn saved_questions(&self, ctx: &Context<'_>) -> Result<Vec<SavedQuestion>> {
        Ok(ask::saved_questions(ctx.reading_for(100)?)?)
    }
}
