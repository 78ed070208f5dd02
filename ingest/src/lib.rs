//! Users' spreadsheets, reports and annotation exports, read as rows and documents.
