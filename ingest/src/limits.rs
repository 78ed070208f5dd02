//! The sizes past which a file, or one of its rows, is refused.

/// Bytes in a file.
pub const FILE_BYTES: u64 = 256 << 20;
/// Bytes that a workbook or a Word file may unpack to.
pub const UNPACKED_BYTES: u64 = 1 << 30;
/// Cells in a file, counting the empty ones inside its tables.
pub const CELLS: usize = 30_000_000;
/// Characters in a cell. It is Excel's own limit, so whatever is read can be exported again.
pub const CELL_CHARS: usize = 32_767;
/// Characters in a report.
pub const DOCUMENT_CHARS: usize = 1_000_000;
