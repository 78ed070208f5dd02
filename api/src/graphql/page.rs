//! Cursor pages. A cursor names a place in the order, not a count, so it holds while the list changes.

use async_graphql::{Result, SimpleObject};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

use crate::ApiError;

/// Where a page ends.
#[derive(Clone, SimpleObject)]
pub(super) struct PageInfo {
    has_next_page: bool,
    /// Pass it as `after` for the next page.
    end_cursor: Option<String>,
}

/// The place that a cursor names.
pub(super) fn place(cursor: Option<String>) -> Result<Option<String>> {
    let decode = |cursor| String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?).ok();
    Ok(cursor.map(|cursor| decode(cursor).ok_or_else(|| ApiError::invalid("the cursor is not valid"))).transpose()?)
}

/// Cuts `items`, which hold one more than a page if there is one, to `first`.
pub(super) fn cut<T>(items: &mut Vec<T>, first: usize, place: impl Fn(&T) -> String) -> PageInfo {
    let has_next_page = items.len() > first;
    items.truncate(first);
    PageInfo { has_next_page, end_cursor: items.last().map(|last| BASE64_URL_SAFE_NO_PAD.encode(place(last))) }
}
