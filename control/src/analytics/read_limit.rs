//! How many links analytics looks up in the store at once.

/// Keeps the store's read transactions short.
pub(super) const LINKS_PER_READ: usize = 500;
