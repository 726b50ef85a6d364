//! People, whom an OpenID Connect provider vouches for.

mod grants;
mod provider;
mod tokens;

pub use grants::Grant;
pub use provider::{Attempt, Provider};

use crate::{access::short_digest, store::Person};

#[derive(Clone)]
pub struct Oidc {
    pub issuer: String,
    pub client_id: String,
    /// A public client has none.
    pub client_secret: Option<String>,
    /// Besides `openid`.
    pub scopes: Vec<String>,
    pub groups_claim: String,
    pub grants: Vec<Grant>,
    /// What the API wants in a token's `aud`.
    pub audience: String,
}

/// A person, with those of their groups that grant something.
#[derive(Clone)]
pub struct Member {
    pub person: Person,
    pub groups: Vec<String>,
}

/// It stands where the id of a key would.
pub fn id_of(person: &Person) -> String {
    format!("person_{}", short_digest(&format!("{}\0{}", person.issuer, person.subject)))
}
