//! The `siteverify` call that Turnstile, hCaptcha and reCAPTCHA have in common.

use crate::{Error, outbound};
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Captcha {
    pub url: String,
    pub secret: String,
}

impl Captcha {
    pub fn verify(&self, agent: &ureq::Agent, token: Option<&str>) -> Result<(), Error> {
        let token = token.ok_or_else(|| {
            Error::Forbidden(
                "without an API key, this needs a solved CAPTCHA in captcha_token".into(),
            )
        })?;
        let request = agent.post(&self.url).config().timeout_global(Some(TIMEOUT)).build();
        let body =
            outbound::body(request.send_form([("secret", &*self.secret), ("response", token)]));
        let body = body.map_err(|cause| {
            Error::Unavailable(format!("the CAPTCHA cannot be checked: {cause}"))
        })?;
        match serde_json::from_slice::<serde_json::Value>(&body)
            .is_ok_and(|verdict| verdict["success"] == true)
        {
            true => Ok(()),
            false => Err(Error::Forbidden("the CAPTCHA's token is not valid".into())),
        }
    }
}
