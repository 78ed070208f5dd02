use include_dir::{Dir, include_dir};
use tailboard_safety::Assets;

static FOLDERS: [(&str, Dir<'_>); 3] = [
    ("data/demo", include_dir!("$CARGO_MANIFEST_DIR/data/demo")),
    ("data/starter", include_dir!("$CARGO_MANIFEST_DIR/data/starter")),
    ("queries", include_dir!("$CARGO_MANIFEST_DIR/queries")),
];

/// The demonstration records, starter examples and saved questions inside this binary.
pub fn embedded() -> Assets {
    let mut files = Vec::new();
    let mut pending: Vec<_> = FOLDERS.iter().map(|(root, dir)| (root, dir)).collect();
    while let Some((root, dir)) = pending.pop() {
        files.extend(
            dir.files().filter_map(|file| Some((format!("{root}/{}", file.path().display()), file.contents_utf8()?))),
        );
        pending.extend(dir.dirs().map(|dir| (root, dir)));
    }
    files.into_iter().collect()
}
