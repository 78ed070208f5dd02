//! Cursor pages. A cursor names a place in the order, not a count, so it holds while the list changes.

use async_graphql::SimpleObject;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};
use tailboard_text::message;

use crate::{Error, Result};

/// Which part of a list to give.
#[derive(Clone, Debug, Default)]
pub struct Paging {
    /// The `end_cursor` of the page before.
    pub after: Option<String>,
    /// Items to pass over, from the cursor on.
    pub skip: usize,
    pub first: usize,
}

/// Where a page ends.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct PageInfo {
    pub has_next_page: bool,
    /// Pass it as `after` for the next page.
    pub end_cursor: Option<String>,
}

impl Paging {
    /// The `first` items after a cursor, or from the start.
    pub fn new(first: usize, after: Option<String>) -> Self {
        Self { after, skip: 0, first }
    }

    /// The place that the cursor names.
    pub fn place(&self) -> Result<Option<String>> {
        let decode = |cursor| String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?).ok();
        self.after.as_ref().map(|cursor| decode(cursor).ok_or_else(bad_cursor)).transpose()
    }

    /// How many items from the cursor on [`Self::cut`] needs: one past the page, to know if there is another.
    pub fn wanted(&self) -> usize {
        self.skip.saturating_add(self.first).saturating_add(1)
    }

    /// Cuts the items that follow the cursor down to the page.
    pub fn cut<T>(&self, items: &mut Vec<T>, place: impl Fn(&T) -> String) -> PageInfo {
        items.drain(..self.skip.min(items.len()));
        let has_next_page = items.len() > self.first;
        items.truncate(self.first);
        PageInfo { has_next_page, end_cursor: items.last().map(|last| BASE64_URL_SAFE_NO_PAD.encode(place(last))) }
    }
}

pub fn bad_cursor() -> Error {
    Error::Invalid(message!("翻页位置无效，请回到第一页", "the cursor is not valid"))
}
