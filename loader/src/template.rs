//! Writing the templates of scripts, such as `https://${host}${path}`.

/// Text as a template that gives just that text.
pub fn literal(text: &str) -> String {
    text.replace('$', "$$")
}

/// A variable as a template.
pub fn variable(name: impl std::fmt::Display) -> String {
    format!("${{{name}}}")
}

/// Adds the request's query to a destination, ahead of its fragment.
pub fn with_query(destination: &str) -> String {
    let (base, fragment) = destination.split_at(destination.find('#').unwrap_or(destination.len()));
    let filter = if base.contains('?') { "after_ampersand" } else { "after_question_mark" };
    format!("{base}${{query|{filter}}}{fragment}")
}
