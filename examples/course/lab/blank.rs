//! Finding a function in Rust source, and swapping its body for a `todo!`.

use std::ops::Range;

use super::exercises::Exercise;

/// The exercises whose job it is to note their caller's line.
const NEED_THE_CALLER: [&str; 2] = ["Recipe::new", "record_if_needed"];

/// `source` with the body of the exercise's function replaced by a `todo!`.
pub fn blank(source: &str, exercise: &Exercise) -> Result<String, String> {
    let Exercise { stage, file, function, .. } = exercise;
    let body = find_body(source, function)?;
    let last_line = source[..body.end].lines().last().unwrap_or_default();
    let indent = &last_line[..last_line.len() - last_line.trim_start().len()];
    let (mut before, after) = (source[..body.start].to_string(), &source[body.end..]);

    // `#[track_caller]` would blame the test's line for a shape mistake in the student's.
    let attribute = format!("{indent}#[track_caller]\n");
    if let Some(at) = before.rfind(&attribute)
        && !before[at..].contains(['{', ';'])
        && !NEED_THE_CALLER.contains(function)
    {
        before.replace_range(at..at + attribute.len(), "");
    }
    Ok(format!(
        "{before}{{\n{indent}    todo!(\"{stage}: {function}, in {file}\")\n{indent}}}{after}"
    ))
}

/// Where the body of `name`, or of `Type::name`, is: from its `{` to just past its `}`.
pub fn find_body(source: &str, function: &str) -> Result<Range<usize>, String> {
    let code = code_only(source);
    let (scopes, name) = match function.split_once("::") {
        None => (Vec::from_iter(Some(0..code.len())), function),
        Some((owner, name)) => {
            let is_for_owner = |(at, block): &(usize, Range<usize>)| {
                let starts_a_line = code[..*at].trim_end_matches(' ').ends_with('\n') || *at == 0;
                starts_a_line && occurrences(&code[*at..block.start], owner).next().is_some()
            };
            let impls = occurrences(&code, "impl").filter_map(|at| Some((at, block(&code, at)?)));
            (impls.filter(is_for_owner).map(|(_, block)| block).collect(), name)
        }
    };
    let found: Vec<usize> = occurrences(&code, &format!("fn {name}"))
        .filter(|at| scopes.iter().any(|scope| scope.contains(at)))
        .collect();
    match found[..] {
        [at] => block(&code, at).ok_or(format!("`{function}` has no body")),
        _ => Err(format!("expected one function `{function}`, but found {}", found.len())),
    }
}

/// Where `words` stands in `code`, other than as a part of a longer name.
fn occurrences(code: &str, words: &str) -> impl Iterator<Item = usize> {
    code.match_indices(words).map(|(at, _)| at).filter(move |&at| {
        !code[..at].ends_with(is_in_name) && !code[at + words.len()..].starts_with(is_in_name)
    })
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The first pair of matching braces from `start` on, unless a `;` ends the item before them.
fn block(code: &str, start: usize) -> Option<Range<usize>> {
    let (mut open, mut depth) = (None, 0);
    for (byte, at) in code[start..].bytes().zip(start..) {
        match byte {
            b'{' if depth == 0 => (open, depth) = (Some(at), 1),
            b'{' | b'[' | b'(' => depth += 1,
            b'}' if depth == 1 => return Some(open?..at + 1),
            b'}' | b']' | b')' => depth -= 1,
            b';' if depth == 0 => return None,
            _ => {}
        }
    }
    None
}

/// `source` with a space for each byte of its comments, strings and characters, whose braces and
/// names do not count.
fn code_only(source: &str) -> String {
    let mut code = String::new();
    while let Some(first) = source[code.len()..].chars().next() {
        match text_len(&source[code.len()..]) {
            Some(len) => code += &" ".repeat(len),
            None => code.push(first),
        }
    }
    code
}

/// The length of the comment or literal that `rest` starts with, if it starts with one.
fn text_len(rest: &str) -> Option<usize> {
    let through = |from: usize, end: &str| Some(from + rest.get(from..)?.find(end)? + end.len());
    let mut chars = rest.chars();
    match (chars.next()?, chars.next()?, chars.next()) {
        ('/', '/', _) => Some(rest.find('\n').unwrap_or(rest.len())),
        ('/', '*', _) => through(2, "*/"),
        ('\'', '\\', _) => through(3, "'"),
        // Without the closing quote, it is a lifetime.
        ('\'', c, Some('\'')) => Some(c.len_utf8() + 2),
        ('r', '"' | '#', _) => {
            let hashes = rest[1..].split_once('"')?.0;
            let is_raw = hashes.bytes().all(|byte| byte == b'#');
            through(hashes.len() + 2, &format!("\"{hashes}")).filter(|_| is_raw)
        }
        ('"', ..) => {
            let mut escaped = true; // So that the opening quote does not close it.
            let closes = |byte| {
                let was_escaped = std::mem::replace(&mut escaped, false);
                escaped = byte == b'\\' && !was_escaped;
                byte == b'"' && !was_escaped
            };
            Some(rest.bytes().position(closes)? + 1)
        }
        _ => None,
    }
}
