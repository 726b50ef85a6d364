//! Has the ACME library call out as the rest of control does, and notes when it is told to wait.

use crate::{Error, outbound::retry_after, threads::blocking};
use axum::{
    body::Bytes,
    http::{Request, Response},
};
use http_body_util::{BodyExt, Full};
use instant_acme::{BodyWrapper, BytesResponse, HttpClient};
use std::{
    pin::Pin,
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

/// For one attempt at a certificate. The library drops the headers of an error.
#[derive(Clone)]
pub struct Transport {
    agent: ureq::Agent,
    retry_after: Arc<Mutex<Option<Duration>>>,
}

impl Transport {
    pub fn new(agent: ureq::Agent) -> Self {
        Self { agent, retry_after: Arc::default() }
    }

    /// The wait that the authority's latest answer asked for.
    pub fn retry_after(&self) -> Option<Duration> {
        *self.retry_after.lock().expect("no holder panics")
    }

    fn call(&self, request: Request<Vec<u8>>) -> Result<Response<Full<Bytes>>, ureq::Error> {
        let answer = if request.body().is_empty() {
            self.agent.run(request.map(drop))
        } else {
            self.agent.run(request)
        };
        let (head, mut body) = answer?.into_parts();
        *self.retry_after.lock().expect("no holder panics") =
            retry_after(&head.headers, SystemTime::now());
        Ok(Response::from_parts(head, Full::new(body.read_to_vec()?.into())))
    }
}

impl HttpClient for Transport {
    fn request(
        &self,
        request: Request<BodyWrapper<Bytes>>,
    ) -> Pin<Box<dyn Future<Output = Result<BytesResponse, instant_acme::Error>> + Send>> {
        let transport = self.clone();
        Box::pin(async move {
            let (head, body) = request.into_parts();
            let Ok(body) = body.collect().await.map(|body| body.to_bytes().to_vec());
            let answer = blocking(move || {
                transport.call(Request::from_parts(head, body)).map_err(|cause| {
                    Error::Unavailable(format!("cannot reach the authority: {cause}"))
                })
            });
            answer.await.map(Into::into).map_err(|error| instant_acme::Error::Other(error.into()))
        })
    }
}
