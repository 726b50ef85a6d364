//! Talking to the provider: its description and keys, and the code flow with PKCE.

use super::{
    Member, Oidc, grants,
    tokens::{self, Claims, OtherClaims, Purpose, Refusal},
};
use crate::{
    Error,
    store::Role,
    threads::{blocking, on_own_thread},
};
use openidconnect::{
    AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce, OAuth2TokenResponse,
    PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, RequestTokenError, Scope, TokenResponse,
    UserInfoClaims,
    core::{CoreAuthenticationFlow, CoreClient, CoreGenderClaim, CoreProviderMetadata},
};
use std::{
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::sync::{Mutex, Semaphore};

/// The provider's keys are read again after this long, so one that it has withdrawn stops counting.
const METADATA_AGE_MAX: Duration = Duration::from_secs(600);
/// Nobody can make control ask the provider for its keys more often.
const REFETCH_AFTER_MIN: Duration = Duration::from_secs(5);
const TIMEOUT: Duration = Duration::from_secs(10);
/// Anyone can present a code, and each one is a call to the provider.
const EXCHANGES_AT_ONCE_MAX: usize = 16;

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

/// What the browser keeps while it is at the provider, so that any control can finish the sign-in.
pub struct Attempt {
    pub state: String,
    pub nonce: String,
    pub verifier: String,
}

struct Discovered {
    /// It is an error only if the provider has never answered. A later failure keeps the old value.
    metadata: Result<Arc<CoreProviderMetadata>, Error>,
    at: Instant,
}

pub struct Provider {
    oidc: Arc<Oidc>,
    issuer: IssuerUrl,
    agent: ureq::Agent,
    discovered: Mutex<Option<Discovered>>,
    exchanges: Semaphore,
}

fn call(agent: &ureq::Agent, request: HttpRequest) -> Result<HttpResponse, ureq::Error> {
    let answer = if request.body().is_empty() {
        agent.run(agent.configure_request(request.map(drop)).timeout_global(Some(TIMEOUT)).build())
    } else {
        agent.run(agent.configure_request(request).timeout_global(Some(TIMEOUT)).build())
    };
    let (head, mut body) = answer?.into_parts();
    Ok(HttpResponse::from_parts(head, body.read_to_vec()?))
}

/// The library's own words say little without their causes.
fn unavailable(error: &(dyn std::error::Error + 'static)) -> Error {
    let causes =
        std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string);
    Error::Unavailable(format!(
        "the OpenID Connect provider has failed: {}",
        Vec::from_iter(causes).join(": ")
    ))
}

impl Provider {
    /// It is first called when it is needed, so control starts while it is down.
    pub fn new(oidc: Oidc, agent: ureq::Agent) -> Result<Self, Error> {
        let issuer = IssuerUrl::new(oidc.issuer.clone())
            .map_err(|cause| Error::Refused(format!("--oidc-issuer is no URL: {cause}")))?;
        Ok(Self {
            oidc: Arc::new(oidc),
            issuer,
            agent,
            discovered: Mutex::default(),
            exchanges: Semaphore::new(EXCHANGES_AT_ONCE_MAX),
        })
    }

    /// The roles and owners that a member has by today's settings, the highest first.
    pub fn grants_of(&self, member: &Member) -> Vec<(Role, String)> {
        if member.person.issuer != self.oidc.issuer {
            return Vec::new();
        }
        grants::all_of(&self.oidc.grants, &member.groups)
    }

    async fn metadata(&self, age_max: Duration) -> Result<Arc<CoreProviderMetadata>, Error> {
        let mut discovered = self.discovered.lock().await;
        if let Some(Discovered { metadata, at }) = &*discovered {
            let kept_for = if metadata.is_ok() { age_max } else { REFETCH_AFTER_MIN };
            if at.elapsed() < kept_for {
                return metadata.clone();
            }
        }
        // The time is noted first, or callers who hang up could have the provider asked without end.
        let old = discovered.take().map(|old| old.metadata);
        let pending =
            || Error::Unavailable("the OpenID Connect provider has not answered yet".into());
        let kept = discovered.insert(Discovered {
            metadata: old.unwrap_or_else(|| Err(pending())),
            at: Instant::now(),
        });
        let agent = self.agent.clone();
        let issuer = self.issuer.clone();
        let read = on_own_thread(move || {
            CoreProviderMetadata::discover(&issuer, &|request| call(&agent, request))
                .map_err(|it| unavailable(&it))
        });
        match (read.await?, &kept.metadata) {
            (Err(error), Ok(_)) => tracing::warn!("{error}; the keys in use stay"),
            (read, _) => kept.metadata = read.map(Arc::new),
        }
        kept.metadata.clone()
    }

    async fn client(&self, callback: &str) -> Result<Client, Error> {
        let metadata = CoreProviderMetadata::clone(&*self.metadata(METADATA_AGE_MAX).await?);
        let id = ClientId::new(self.oidc.client_id.clone());
        let secret = self.oidc.client_secret.clone().map(ClientSecret::new);
        let callback = RedirectUrl::new(callback.into())
            .map_err(|_| Error::Malformed("the Host header is no host".into()))?;
        Ok(CoreClient::from_provider_metadata(metadata, id, secret).set_redirect_uri(callback))
    }

    /// Gives the provider's page to send the browser to.
    pub async fn begin(&self, callback: &str) -> Result<(String, Attempt), Error> {
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let (url, state, nonce) = self
            .client(callback)
            .await?
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                CsrfToken::new_random,
                Nonce::new_random,
            )
            .add_scopes(self.oidc.scopes.iter().cloned().map(Scope::new))
            .set_pkce_challenge(challenge)
            .url();
        let attempt = Attempt {
            state: state.into_secret(),
            nonce: nonce.secret().clone(),
            verifier: verifier.into_secret(),
        };
        Ok((url.into(), attempt))
    }

    /// `issuer` is the one that the callback names, as RFC 9207 has it.
    pub async fn finish(
        &self,
        callback: &str,
        attempt: Attempt,
        code: String,
        issuer: Option<&str>,
    ) -> Result<Member, Error> {
        if issuer.is_some_and(|issuer| issuer != self.oidc.issuer) {
            return Err(Error::BadCredentials("the answer comes from another issuer".into()));
        }
        let _exchange = self.exchanges.acquire().await;
        let client = self.client(callback).await?;
        let their_client = client.clone();
        let agent = self.agent.clone();
        let exchange = on_own_thread(move || {
            let request = their_client
                .exchange_code(AuthorizationCode::new(code))
                .map_err(|it| unavailable(&it))?;
            let request = request.set_pkce_verifier(PkceCodeVerifier::new(attempt.verifier));
            request.request(&|request| call(&agent, request)).map_err(|error| match error {
                RequestTokenError::ServerResponse(answer) => {
                    Error::BadCredentials(format!("the provider has refused the code: {answer}"))
                }
                other => unavailable(&other),
            })
        });
        let answer = exchange.await??;
        let jwt = answer
            .id_token()
            .ok_or_else(|| Error::BadCredentials("the provider has given no ID token".into()))?;
        let claims =
            self.verify(jwt.to_string(), Purpose::SignIn(Nonce::new(attempt.nonce))).await?;
        let mut name = tokens::name(&claims);
        let mut groups = claims.additional_claims().groups(&self.oidc);
        // Many providers leave out of the ID token what their UserInfo endpoint has.
        if (groups.is_none() || name.is_none()) && client.user_info_url().is_some() {
            let agent = self.agent.clone();
            let subject = claims.subject().clone();
            let asked = on_own_thread(move || {
                let request = client
                    .user_info(answer.access_token().clone(), Some(subject))
                    .map_err(|it| unavailable(&it))?;
                request.request(&|request| call(&agent, request)).map_err(|it| unavailable(&it))
            });
            let info: UserInfoClaims<OtherClaims, CoreGenderClaim> = asked.await??;
            let email = info.email().map(|email| email.as_str());
            let user = info.preferred_username().map(|name| name.as_str());
            name = name.or(email.or(user).map(tokens::shown));
            groups = groups.or(info.additional_claims().groups(&self.oidc));
        }
        Ok(tokens::member(&claims, name, groups))
    }

    /// For a JWT that is presented to the API.
    pub async fn bearer(&self, jwt: String) -> Result<Member, Error> {
        let claims = self.verify(jwt, Purpose::Api).await?;
        Ok(tokens::member(
            &claims,
            tokens::name(&claims),
            claims.additional_claims().groups(&self.oidc),
        ))
    }

    async fn verify(&self, jwt: String, purpose: Purpose) -> Result<Claims, Error> {
        let mut why = String::from("the provider has no key with its id");
        // If the token's key is unknown, the second round reads the provider's keys again.
        for age_max in [METADATA_AGE_MAX, REFETCH_AFTER_MIN] {
            let metadata = self.metadata(age_max).await?;
            let oidc = self.oidc.clone();
            let jwt = jwt.clone();
            let purpose = purpose.clone();
            match blocking(move || Ok(tokens::verify(&oidc, &metadata, &jwt, &purpose))).await? {
                Ok(claims) => return Ok(claims),
                Err(Refusal::UnknownKey) => {}
                Err(Refusal::Other(cause)) => {
                    why = cause;
                    break;
                }
            }
        }
        Err(Error::BadCredentials(format!("the token is refused: {why:.300}")))
    }
}
