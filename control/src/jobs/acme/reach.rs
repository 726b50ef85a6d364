//! Asking a domain what the authority is going to ask it. A failure here counts against no limit.

use crate::mint::code::unguessable;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(5);
const ANSWER_BYTES_MAX: u64 = 1000;
const WAIT_MIN: Duration = Duration::from_secs(2);
const WAIT_MAX: Duration = Duration::from_mins(15);

/// Blocks. `other_port` is tried if port 80 fails, for a control that is behind a port forward.
pub fn check(
    agent: &ureq::Agent,
    domain: &str,
    other_port: Option<u16>,
    thumbprint: &str,
) -> Result<(), String> {
    let Err(cause) = ask(agent, domain, thumbprint) else { return Ok(()) };
    match other_port.map(|port| ask(agent, &format!("{domain}:{port}"), thumbprint)) {
        Some(Ok(())) => Ok(()),
        _ => Err(format!(
            "http://{domain}/ does not lead to an engine with --tls-listen yet; check DNS and port 80: {cause}"
        )),
    }
}

fn ask(agent: &ureq::Agent, authority: &str, thumbprint: &str) -> Result<(), String> {
    let token = unguessable();
    let request = agent.get(format!("http://{authority}/.well-known/acme-challenge/{token}"));
    let request = request.config().proxy(None).timeout_global(Some(TIMEOUT)).build();
    let mut answer = request.call().map_err(|cause| cause.to_string())?;
    let body = answer.body_mut().with_config().limit(ANSWER_BYTES_MAX).read_to_string();
    if body.is_ok_and(|body| body == format!("{token}.{thumbprint}")) {
        return Ok(());
    }
    Err(format!("it answers {}, and not the challenge", answer.status()))
}

/// A customer's DNS may take minutes, or never come.
pub fn wait(waited: Duration) -> Duration {
    (waited / 8).clamp(WAIT_MIN, WAIT_MAX)
}
