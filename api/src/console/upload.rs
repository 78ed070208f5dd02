//! Forms that carry files or long texts, and their limits.

use actix_multipart::form::MultipartFormConfig;
use actix_multipart::form::bytes::Bytes;
use actix_multipart::form::text::Text;
use actix_web::web::FormConfig;
use tailboard_ingest::{Mapping, Source};
use tailboard_safety::Error;
use tailboard_text::message;

use crate::ApiError;

pub(crate) const MAX_UPLOAD_MIB: usize = 64;
/// The longest job text or query, with every character percent-encoded.
pub(crate) const MAX_FORM_BYTES: usize = 512 << 10;

pub(super) fn long_form() -> FormConfig {
    FormConfig::default().limit(MAX_FORM_BYTES)
}

/// Files stay in memory, so that no unmasked copy is left on the disk.
pub(super) fn files() -> MultipartFormConfig {
    let config = MultipartFormConfig::default().total_limit(MAX_UPLOAD_MIB << 20).memory_limit(MAX_UPLOAD_MIB << 20);
    config.error_handler(|error, _| {
        ApiError::invalid(message!(
            "无法读取上传的内容（{error}）。文件合计不能超过 {MAX_UPLOAD_MIB} MiB",
            "the upload cannot be read ({error}); it may be at most {MAX_UPLOAD_MIB} MiB"
        ))
        .into()
    })
}

/// The files that were chosen. A browser sends one nameless part when none was.
pub(super) fn sources(files: Vec<Bytes>) -> Result<Vec<Source>, ApiError> {
    let named = files.into_iter().filter_map(|file| Some((file.file_name.filter(|name| !name.is_empty())?, file.data)));
    named.map(|(name, data)| Ok(Source::new(name, data.into()).map_err(Error::from)?)).collect()
}

pub(super) fn text(field: &Option<Text<String>>) -> &str {
    field.as_ref().map_or("", |text| text.trim())
}

/// The items of a field that lists them with commas.
pub(super) fn list(field: &Option<Text<String>>) -> Vec<String> {
    text(field).split([',', '，', '、']).filter_map(super::ui::filled).collect()
}

/// One `FIELD=COLUMN` on each line, the only sheet to read, and the order of dates.
pub(super) fn mapping(
    columns: &Option<Text<String>>,
    sheet: &Option<Text<String>>,
    dates: &Option<Text<String>>,
) -> Result<Mapping, ApiError> {
    let mapping = Mapping::parse(text(columns).lines().filter_map(super::ui::filled)).map_err(Error::from)?;
    let dates = super::ui::filled(text(dates)).map(|order| order.parse()).transpose().map_err(ApiError::invalid)?;
    Ok(Mapping { sheet: super::ui::filled(text(sheet)), dates, ..mapping })
}
