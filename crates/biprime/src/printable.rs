//! Other people's text, made safe to show.

/// `text` with an escape, such as `\u{200b}`, for each character that could move the cursor, reorder
/// a line, or pass unseen.
///
/// ```
/// assert_eq!(biprime::printable("Zoë\u{200b}\n"), "Zoë\\u{200b}\\n");
/// ```
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_visible(c) { shown.push(c) } else { shown.extend(c.escape_default()) }
    }
    shown
}

fn is_visible(c: char) -> bool {
    if c.is_ascii() {
        return !c.is_control();
    }
    // Letters and marks that Unicode calls default ignorable, and the blank of Braille.
    let is_blank = matches!(c,
        '\u{34f}' | '\u{115f}'..='\u{1160}' | '\u{17b4}'..='\u{17b5}' | '\u{180b}'..='\u{180f}'
        | '\u{2800}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{ffa0}' | '\u{e0000}'..='\u{e0fff}');
    // After a letter, the standard library escapes just the control, format, separator, private and
    // unassigned characters.
    !is_blank && String::from_iter(['a', c]).escape_debug().count() == 2
}
