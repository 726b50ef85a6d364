//! Checking a provider's JWT, and reading a person from it.

use super::{Member, Oidc};
use crate::store::Person;
use openidconnect::{
    AdditionalClaims, ClaimsVerificationError, ClientId, IdToken, IdTokenClaims, Nonce,
    SignatureVerificationError,
    core::{
        CoreGenderClaim, CoreIdTokenVerifier, CoreJweContentEncryptionAlgorithm,
        CoreJwsSigningAlgorithm as Algorithm, CoreProviderMetadata,
    },
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Only those with a public key, so that no client of the provider can sign a token.
const ALGORITHMS: [Algorithm; 9] = [
    Algorithm::RsaSsaPkcs1V15Sha256,
    Algorithm::RsaSsaPkcs1V15Sha384,
    Algorithm::RsaSsaPkcs1V15Sha512,
    Algorithm::RsaSsaPssSha256,
    Algorithm::RsaSsaPssSha384,
    Algorithm::RsaSsaPssSha512,
    Algorithm::EcdsaP256Sha256,
    Algorithm::EcdsaP384Sha384,
    Algorithm::EdDsa,
];
/// How far the provider's clock may be ahead of control's.
const CLOCK_ERROR_S: f64 = 60.0;
const NAME_CHARS_MAX: usize = 200;
const GROUPS_MAX: usize = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OtherClaims {
    #[serde(flatten)]
    all: Map<String, Value>,
}

impl AdditionalClaims for OtherClaims {}

pub type Claims = IdTokenClaims<OtherClaims, CoreGenderClaim>;
type Token = IdToken<OtherClaims, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, Algorithm>;

#[derive(Clone)]
pub enum Purpose {
    /// An ID token, for the sign-in that sent this nonce.
    SignIn(Nonce),
    Api,
}

pub enum Refusal {
    /// The provider may have made a new key since its keys were read.
    UnknownKey,
    Other(String),
}

impl From<ClaimsVerificationError> for Refusal {
    fn from(cause: ClaimsVerificationError) -> Self {
        match cause {
            ClaimsVerificationError::SignatureVerification(
                SignatureVerificationError::NoMatchingKey,
            ) => Self::UnknownKey,
            ClaimsVerificationError::SignatureVerification(cause) => {
                Self::Other(format!("its signature does not hold: {cause}"))
            }
            other => Self::Other(other.to_string()),
        }
    }
}

pub fn verify(
    oidc: &Oidc,
    provider: &CoreProviderMetadata,
    jwt: &str,
    purpose: &Purpose,
) -> Result<Claims, Refusal> {
    let token: Token = jwt.parse().map_err(|_| {
        Refusal::Other("it is no signed JWT with iss, sub, aud, iat and exp".into())
    })?;
    let audience = match purpose {
        Purpose::SignIn(_) => &oidc.client_id,
        Purpose::Api => &oidc.audience,
    };
    let verifier = CoreIdTokenVerifier::new_public_client(
        ClientId::new(audience.clone()),
        provider.issuer().clone(),
        provider.jwks().clone(),
    )
    .set_allowed_algs(ALGORITHMS)
    .set_other_audience_verifier_fn(|_| true);
    let claims = match purpose {
        Purpose::SignIn(nonce) => {
            let claims = token.into_claims(&verifier, nonce)?;
            let is_ours = match claims.authorized_party() {
                Some(party) => **party == oidc.client_id,
                None => claims.audiences().len() == 1,
            };
            if !is_ours {
                return Err(Refusal::Other("it was issued to another client".into()));
            }
            claims
        }
        Purpose::Api => {
            token.into_claims(&verifier.allow_all_jose_types(), |_: Option<&Nonce>| Ok(()))?
        }
    };
    let not_before_s = claims.additional_claims().all.get("nbf").and_then(Value::as_f64);
    if not_before_s.is_some_and(|at_s| at_s > crate::now_ms() as f64 / 1000.0 + CLOCK_ERROR_S) {
        return Err(Refusal::Other("it is not valid yet".into()));
    }
    Ok(claims)
}

impl OtherClaims {
    /// A name with dots may also be a path, such as Keycloak's `realm_access.roles`.
    pub fn groups(&self, oidc: &Oidc) -> Option<Vec<String>> {
        let name = &oidc.groups_claim;
        let nested = || {
            let (first, rest) = name.split_once('.')?;
            rest.split('.').try_fold(self.all.get(first)?, |value, part| value.get(part))
        };
        let claim = self.all.get(name).or_else(nested)?;
        let groups = claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice);
        let granting = |group: &&str| oidc.grants.iter().any(|grant| grant.of(group).is_some());
        Some(
            groups
                .iter()
                .filter_map(Value::as_str)
                .filter(granting)
                .take(GROUPS_MAX)
                .map(Into::into)
                .collect(),
        )
    }
}

/// What the audit trail calls someone.
pub fn shown(name: &str) -> String {
    name.chars().filter(|char| !char.is_control()).take(NAME_CHARS_MAX).collect()
}

/// The name that the token has, if any.
pub fn name(claims: &Claims) -> Option<String> {
    let email = claims.email().map(|email| email.as_str());
    let user = claims.preferred_username().map(|name| name.as_str());
    let full = claims.name().and_then(|name| name.get(None)).map(|name| name.as_str());
    email.or(user).or(full).map(shown)
}

pub fn member(claims: &Claims, name: Option<String>, groups: Option<Vec<String>>) -> Member {
    let subject = claims.subject().to_string();
    let name = name.unwrap_or_else(|| shown(&subject));
    let person = Person { issuer: claims.issuer().to_string(), subject, name };
    Member { person, groups: groups.unwrap_or_default() }
}
