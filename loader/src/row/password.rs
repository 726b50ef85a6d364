//! A row's password. No message here may quote it.

use super::Row;
use crate::{
    Options,
    columns::Field,
    values::{flag, says_yes},
};
use carom_link::{Draft, PasswordHash, Refusal};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_128;

/// For one input, unless [`Options::hash_all_passwords`] is set.
const HASHES_MAX: u64 = 20;
/// How the hashes of crypt, PHP, WordPress and Django start.
const HASH_PREFIXES: [&str; 10] =
    ["$argon2", "$2a$", "$2b$", "$2y$", "$5$", "$6$", "$P$", "$wp$", "$scrypt$", "pbkdf2_"];

pub enum Password<'a> {
    Clear(&'a str),
    Hashed(PasswordHash),
}

impl<'a> Row<'a> {
    /// A row that says it has a password, and gives none that can be checked, is refused.
    pub(super) fn password(&self) -> Result<Option<Password<'a>>, Refusal> {
        let hash = self.scalar(Field::PasswordHash, "password_hash", |text| {
            says_yes(text).then(|| PasswordHash::parse(text)).transpose()
        })?;
        match (self.clear_password().map_err(|it| it.at("password"))?, hash.flatten()) {
            (Some(_), Some(_)) => Err(Refusal::new("the row has a password_hash too")
                .at("password")
                .help("keep one of the two")),
            (Some(clear), None) => Ok(Some(Password::Clear(clear))),
            (None, Some(hash)) => Ok(Some(Password::Hashed(hash))),
            (None, None) if says_yes(self.text(Field::HasPassword)) => {
                Err(withheld().at("has_password"))
            }
            (None, None) => Ok(None),
        }
    }

    fn clear_password(&self) -> Result<Option<&'a str>, Refusal> {
        let cell = self.text(Field::Password);
        let is_foreign = || self.is_foreign(Field::Password);
        let password = match self.member(Field::Password) {
            Some(Value::String(text)) if text.parse::<bool>().is_ok() && !is_foreign() => {
                return Err(Refusal::new("it could be the password, or say whether there is one")
                    .help("write a password that is not true or false, or else null"));
            }
            // Any other JSON string is the password exactly, even if it is "no" or has spaces around it.
            Some(Value::String(text)) if !text.is_empty() && !is_foreign() => text,
            _ if !says_yes(cell) => return Ok(None),
            _ if flag(cell).is_ok() => return Err(withheld()),
            _ if is_foreign() => {
                return Err(Refusal::new("in this tool's export it may be hashed or masked")
                    .help("pass --column password=password if it is what visitors type"));
            }
            Some(Value::String(_)) | None => cell,
            Some(_) => return Err(Refusal::new("it must be a string")),
        };
        if password.chars().all(|char| "*•●".contains(char)) {
            return Err(withheld());
        }
        if HASH_PREFIXES.iter().any(|prefix| password.starts_with(prefix)) {
            return Err(Refusal::new("it is a hash, and not what visitors type")
                .help("give the password itself, or an Argon2 hash as password_hash"));
        }
        PasswordHash::check_password(password).map(|()| Some(password))
    }
}

fn withheld() -> Refusal {
    Refusal::new("the link is protected by a password, which the file does not hold").help(
        "give it as password; `carom export --format jsonl` writes carom's own as password_hash",
    )
}

/// Hashes the clear passwords of one input.
pub struct Hasher {
    hashes_left: u64,
}

impl Hasher {
    pub fn new(options: &Options) -> Self {
        Self { hashes_left: if options.hash_all_passwords { u64::MAX } else { HASHES_MAX } }
    }

    /// The salt follows from the link. It differs from link to link, and yet the same row always
    /// gives the same hash, so a repeated row or a repeated import is no conflict.
    pub fn hash(&mut self, password: Password<'_>, link: &Draft) -> Result<PasswordHash, Refusal> {
        let clear = match password {
            Password::Hashed(hash) => return Ok(hash),
            Password::Clear(clear) => clear,
        };
        self.hashes_left = self.hashes_left.checked_sub(1).ok_or_else(|| {
            Refusal::new(format!(
                "one upload may have {HASHES_MAX} clear passwords; `carom import` takes any number"
            ))
            .at("password")
        })?;
        let identity = [link.table_key().as_bytes(), b"\0", link.destination.as_bytes()].concat();
        PasswordHash::with_salt(clear, &xxh3_128(&identity).to_le_bytes())
    }
}
