//! Making text safe to print. Paths, names and the contents of files can hold anything.

use std::fmt::Display;

/// Spells out, as `\n` or `\u{202e}`, each character that would break a line, steer a terminal,
/// reorder the text or go unseen. Letters of any script stay, with the marks that combine with them.
pub fn printable(text: impl Display) -> String {
    let spell = |c: char| if shows(c) { c.to_string() } else { c.escape_debug().to_string() };
    text.to_string().chars().map(spell).collect()
}

fn shows(c: char) -> bool {
    if c.is_ascii() {
        return !c.is_ascii_control();
    }
    // `escape_debug` has Unicode's table of what is printable. It also escapes a combining mark
    // that has nothing to combine with, so put a letter in front.
    let pair = format!("a{c}");
    pair.escape_debug().eq(pair.chars())
}

#[cfg(test)]
mod tests {
    use super::printable;

    #[test]
    fn what_can_be_seen_stays_as_typed() {
        for text in ["नमस्ते", "น้ำ", "e\u{301}", "\u{301}", "❤\u{fe0f}🦀", r#"C:\a "b" 'c'"#]
        {
            assert_eq!(printable(text), text);
        }
    }

    #[test]
    fn controls_and_invisible_characters_are_spelled_out() {
        assert_eq!(printable("\n\t\x1b\x7f\u{9b}"), r"\n\t\u{1b}\u{7f}\u{9b}");
        for c in "\u{ad}\u{61c}\u{200b}\u{200f}\u{2028}\u{202e}\u{2066}\u{feff}\u{e0041}".chars() {
            assert_eq!(printable(c), c.escape_unicode().to_string());
        }
    }
}
