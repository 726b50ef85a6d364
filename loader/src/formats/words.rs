//! Splitting a line of a server's configuration into words.

use carom_link::Refusal;

#[derive(PartialEq, Eq)]
pub enum Token {
    Word(String),
    Mark(char),
}

/// Quotes hold a word together, a `#` that starts a word starts a comment, and each of `marks`
/// stands alone.
pub fn split(line: &str, marks: &str) -> Result<Vec<Token>, Refusal> {
    let mut tokens = Vec::new();
    let mut chars = line.chars().peekable();
    while let Some(first) = chars.next() {
        let mut word = String::new();
        match first {
            ' ' | '\t' => continue,
            '#' => break,
            _ if marks.contains(first) => {
                tokens.push(Token::Mark(first));
                continue;
            }
            '"' | '\'' => loop {
                match chars.next().ok_or_else(|| Refusal::new("a quote is not closed"))? {
                    end if end == first => break,
                    '\\' => word
                        .push(chars.next_if(|&next| next == first || next == '\\').unwrap_or('\\')),
                    other => word.push(other),
                }
            },
            _ => {
                word.push(first);
                let ends_word = |word: &str, next: char| {
                    " \t".contains(next)
                        || (marks.contains(next) && next != '}' && !word.ends_with('$'))
                };
                while let Some(next) = chars.next_if(|&next| !ends_word(&word, next)) {
                    word.push(next);
                }
            }
        }
        tokens.push(Token::Word(word));
    }
    Ok(tokens)
}

/// For formats with no quoting.
pub fn plain(line: &str) -> Vec<&str> {
    line.split_ascii_whitespace().take_while(|word| !word.starts_with('#')).collect()
}

/// `text` follows a `{`. Gives what stands ahead of the `}` that matches it.
pub fn until_closing_brace(text: &str) -> Option<&str> {
    let mut depth = 1;
    let end = text.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    })?;
    Some(&text[..end])
}
