//! The language of messages: errors, warnings and the reasons for refusing a row.
//!
//! They arise far below anything that knows who will read them, so their language belongs to the thread, as a locale
//! does. It is English unless a caller sets it. Never store a message where an answer in another language will quote it.

use std::cell::Cell;

use crate::Language;

thread_local! {
    static LANGUAGE: Cell<Language> = const { Cell::new(Language::English) };
}

/// The language in which this thread words its messages.
pub fn language() -> Language {
    LANGUAGE.get()
}

/// Sets it for good, on a thread that works for one reader only.
pub fn set_language(language: Language) {
    LANGUAGE.set(language);
}

/// Sets it while `work` runs.
pub fn in_language<T>(language: Language, work: impl FnOnce() -> T) -> T {
    struct Restore(Language);
    impl Drop for Restore {
        fn drop(&mut self) {
            set_language(self.0);
        }
    }
    let _restore = Restore(LANGUAGE.replace(language));
    work()
}

/// Like `format!`, with a Chinese and an English wording, of which a [`Language`] chooses one.
///
/// A fixed text needs only [`Language::pick`].
#[macro_export]
macro_rules! say {
    ($language:expr, $chinese:literal, $english:literal $(, $($argument:tt)*)?) => {
        match $language {
            $crate::Language::Chinese => format!($chinese $(, $($argument)*)?),
            $crate::Language::English => format!($english $(, $($argument)*)?),
        }
    };
}

/// [`say!`] in the thread's [`language`].
///
/// Only the console asks for Chinese, so that wording names its fields where the English names an option.
#[macro_export]
macro_rules! message {
    ($($wordings:tt)*) => {
        $crate::say!($crate::messages::language(), $($wordings)*)
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_language_holds_only_while_the_work_runs() {
        let row = 3;
        let say = || message!("{}第 {row} 行", "{}, row {row}", "a.csv");
        assert_eq!(in_language(Language::Chinese, say), "a.csv第 3 行");
        assert!(std::panic::catch_unwind(|| in_language::<()>(Language::Chinese, || panic!())).is_err());
        assert_eq!(say(), "a.csv, row 3");
    }
}
